#include "samples/sample.h"

#include "base/memory.h"

#define KERNEL_HALF UINT64_C(0xff00000000000000)

/* Every other name in brackets is the kernel image or one of its modules. */
static bool is_user_pseudo_object(struct str object)
{
    static const char *const prefixes[] = {"[unknown]", "[vdso",     "[vsyscall]", "[vvar",
                                           "[heap]",    "[stack",    "[anon",      "[JIT",
                                           "[uprobes",  "[vectors]", "[sigpage]"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (str_starts(object, str_from(prefixes[i])))
            return true;
    return false;
}

bool frame_is_kernel(const struct frame *frame)
{
    if (str_starts(frame->object, STR("[")))
        return !is_user_pseudo_object(frame->object);
    struct str file = str_basename(frame->object);
    return frame->address >= KERNEL_HALF || str_starts(file, STR("vmlinux")) ||
           str_starts(file, STR("vmlinuz")) || str_ends(file, STR("vmlinux")) ||
           str_ends(file, STR(".ko")) || str_find(file, STR(".ko."));
}

bool frame_same_function(const struct frame *a, const struct frame *b)
{
    return str_equal(a->symbol, b->symbol) && str_equal(a->object, b->object) &&
           a->inlined == b->inlined && a->has_offset == b->has_offset &&
           (a->address >= KERNEL_HALF) == (b->address >= KERNEL_HALF);
}

static bool is_numbered(struct str file, struct str prefix, struct str suffix)
{
    return str_take(&file, prefix) && str_drop(&file, suffix) && file.len &&
           char_is_digit(file.ptr[0]);
}

bool frame_is_jit(const struct frame *frame)
{
    struct str file = str_basename(frame->object);
    return is_numbered(file, STR("perf-"), STR(".map")) ||
           is_numbered(file, STR("jit-"), STR(".dump")) ||
           is_numbered(file, STR("jitted-"), STR(".so")) || str_starts(frame->object, STR("[JIT]"));
}

const struct frame *sample_host_frame(const struct sample *sample)
{
    size_t host = 0;
    while (host + 1 < sample->depth && sample->frames[host]->inlined)
        host++;
    return sample->depth ? sample->frames[host] : NULL;
}
