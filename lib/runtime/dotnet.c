/* .NET's compiler gives no frame record to a function that has no loop and makes few calls. */
#include "runtime/dotnet.h"

#include "base/cursor.h"
#include "process/proc.h"
#include "runtime/runtime.h"

#include <sys/param.h>

#define FARTHEST_HEADER (UINT64_C(1) << 40)

enum {
    METHOD_ALIGNMENT = 16,
    LOAD_OF_CONSTANT_SIZE = 10 /* movabs: a prefix, an opcode and the constant */
};

/* Before each method is a pointer to its header. One in the code is an operand of movabs. */
static bool follows_header_pointer(struct str code, uint64_t address, size_t at)
{
    struct cursor cursor = cursor_over(str_skip(code, at - LOAD_OF_CONSTANT_SIZE));
    uint8_t opcode[2];
    cursor_copy(&cursor, opcode, sizeof opcode);
    uint64_t pointer = cursor_u64(&cursor);
    bool is_operand = (opcode[0] & 0xfe) == 0x48 && (opcode[1] & 0xf8) == 0xb8;
    return pointer && !is_operand && pointer % sizeof pointer == 0 &&
           MAX(pointer, address) - MIN(pointer, address) < FARTHEST_HEADER;
}

bool dotnet_find_method_start(struct str code, uint64_t address, size_t at, size_t *start)
{
    for (*start = at; *start >= LOAD_OF_CONSTANT_SIZE; --*start)
        if ((address + *start) % METHOD_ALIGNMENT == 0 &&
            follows_header_pointer(code, address, *start))
            return true;
    return false;
}

/* A program that is published as one file has the runtime linked in, but still has its memfd. */
static bool omits_frame_pointers(struct jit_files *files)
{
    SCOPED_BUFFER(maps);
    return proc_read(files->pid, "maps", &maps) &&
           (str_find(buffer_str(&maps), STR("/libcoreclr.so")) ||
            str_find(buffer_str(&maps), STR("/memfd:doublemapper")));
}

const struct runtime runtime_dotnet = {.omits_frame_pointers = omits_frame_pointers};
