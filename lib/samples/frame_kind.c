#include "samples/frame_kind.h"

#include "base/memory.h"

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

static bool is_kernel_file(struct str file)
{
    return str_starts(file, STR("vmlinux")) || str_starts(file, STR("vmlinuz")) ||
           str_ends(file, STR("vmlinux")) || str_ends(file, STR(".ko")) ||
           str_find(file, STR(".ko."));
}

static bool is_numbered(struct str file, struct str prefix, struct str suffix)
{
    return str_take(&file, prefix) && str_drop(&file, suffix) && file.len &&
           char_is_digit(file.ptr[0]);
}

/* A perf map, a jitdump, or one of the objects that `perf inject --jit` makes of a jitdump. */
static bool is_jit_file(struct str file)
{
    return is_numbered(file, STR("perf-"), STR(".map")) ||
           is_numbered(file, STR("jit-"), STR(".dump")) ||
           is_numbered(file, STR("jitted-"), STR(".so"));
}

static enum frame_kind kind_of_code(const struct frame *frame)
{
    struct str file = str_basename(frame->object);
    bool in_kernel = str_starts(frame->object, STR("["))
                         ? !is_user_pseudo_object(frame->object)
                         : address_is_in_kernel(frame->address) || is_kernel_file(file);
    if (in_kernel)
        return FRAME_KERNEL;
    if (is_jit_file(file) || str_starts(frame->object, STR("[JIT]")))
        return FRAME_JIT;
    return str_equal(frame->symbol, STR(NAME_TRUNCATED)) ? FRAME_TRUNCATION : FRAME_NATIVE;
}

void frame_infer_kind(struct frame *frame)
{
    if (frame->kind == FRAME_INLINED)
        frame->host_kind = kind_of_code(frame);
    else
        frame->kind = kind_of_code(frame);
}
