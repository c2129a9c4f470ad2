#include "samples/frame_kind.h"

#include "base/memory.h"
#include "base/scan.h"

static bool is_object_of_language(struct str object)
{
    return str_equal(object, STR("[python]")) || str_equal(object, STR("[ruby]")) ||
           str_equal(object, STR("[php]")) || str_equal(object, STR("[java]")) ||
           str_equal(object, STR("[js]"));
}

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

/* "vmlinux-6.1", "ext4.ko" or "ext4.ko.xz". */
static bool is_kernel_file(struct str file)
{
    if (str_starts(file, STR("vmlinux")) || str_starts(file, STR("vmlinuz")) ||
        str_ends(file, STR("vmlinux")))
        return true;
    for (scan_take_until(&file, '.'); file.len;)
        if (str_equal(scan_take_until(&file, '.'), STR("ko")))
            return true;
    return false;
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

static bool is_truncation(const struct frame *frame)
{
    return str_equal(frame->symbol, STR(NAME_TRUNCATED));
}

static enum frame_kind kind_of_code(const struct frame *frame)
{
    if (is_object_of_language(frame->object))
        return FRAME_INTERPRETED;
    if (str_equal(frame->object, STR(NAME_WAKER)))
        return FRAME_WAKER;
    struct str file = str_basename(frame->object);
    bool in_kernel = str_starts(frame->object, STR("["))
                         ? !is_user_pseudo_object(frame->object)
                         : address_is_in_kernel(frame->address) || is_kernel_file(file);
    if (in_kernel)
        return FRAME_KERNEL;
    if (is_jit_file(file) || str_starts(frame->object, STR("[JIT]")))
        return FRAME_JIT;
    return is_truncation(frame) ? FRAME_TRUNCATION : FRAME_NATIVE;
}

static void set_kind_of_code(struct frame *frame, enum frame_kind kind)
{
    *(frame->kind == FRAME_INLINED ? &frame->host_kind : &frame->kind) = kind;
}

void frame_infer_kind(struct frame *frame)
{
    set_kind_of_code(frame, kind_of_code(frame));
}

void frame_infer_kind_beside(struct frame *frame, const struct frame *neighbour)
{
    bool is_alike =
        str_equal(frame->object, neighbour->object) &&
        address_is_in_kernel(frame->address) == address_is_in_kernel(neighbour->address) &&
        !is_truncation(frame) && !is_truncation(neighbour);
    set_kind_of_code(frame, is_alike ? frame_code_kind(neighbour) : kind_of_code(frame));
}
