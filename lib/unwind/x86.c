/* x86-64, and the 32-bit tasks that it runs. */
#include "base/cursor.h"
#include "base/memory.h"
#include "unwind/x86_scan.h"

#include <elf.h>

enum {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    RIP
};
enum {
    EAX,
    ECX,
    EDX,
    EBX,
    ESP,
    EBP,
    ESI,
    EDI,
    EIP
};

#define FLAGS_AND_SEGMENTS                                                                         \
    NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER

static const uint8_t perf_to_dwarf_64[] = {
    RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP, FLAGS_AND_SEGMENTS,
    R8,  R9,  R10, R11, R12, R13, R14, R15};
static const uint8_t perf_to_dwarf_32[] = {EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, EIP};

enum {
    CALL_RELATIVE = 0xe8,
    CALL_RELATIVE_SIZE = 5,
    GROUP_FF = 0xff,
    LONGEST_INDIRECT_CALL = 7
};

/* The size of an FF /2 instruction, from its ModRM byte and the SIB byte that may follow. */
static size_t indirect_call_size(uint8_t modrm, uint8_t sib)
{
    static const size_t displacement_of_mod[] = {0, 1, 4, 0};
    unsigned mod = modrm >> 6;
    unsigned rm = modrm & 7U;
    if ((modrm >> 3 & 7) != 2)
        return 0;
    bool has_sib = mod != 3 && rm == 4;
    bool has_no_base = mod == 0 && (has_sib ? sib & 7U : rm) == 5;
    return 2 + (size_t)has_sib + (has_no_base ? 4 : displacement_of_mod[mod]);
}

static bool ends_with_call(struct str code)
{
    const uint8_t *end = (const uint8_t *)str_end(code);
    if (code.len >= CALL_RELATIVE_SIZE && end[-CALL_RELATIVE_SIZE] == CALL_RELATIVE)
        return true;
    for (size_t size = 2; size <= LONGEST_INDIRECT_CALL && size <= code.len; size++) {
        const uint8_t *call = end - size;
        if (call[0] == GROUP_FF && indirect_call_size(call[1], size > 2 ? call[2] : 0) == size)
            return true;
    }
    return false;
}

/* mov %eax,%edi or mov %rax,%rdi; call TARGET */
static bool passes_result_on(struct str code, size_t at, uint64_t *target)
{
    struct str rest = str_skip(code, at);
    str_take(&rest, STR("\x48"));
    if (!str_take(&rest, STR("\x89\xc7\xe8")))
        return false;
    struct cursor cursor = cursor_over(rest);
    int64_t distance = (int32_t)cursor_u32(&cursor);
    *target = code.len - cursor.rest.len + (uint64_t)distance;
    return !cursor.overrun;
}

/* mov $SYS_clone,%eax or mov $SYS_clone3,%eax; syscall; and perhaps the test of its result */
static bool ends_after_clone(struct str code)
{
    const size_t call_and_test_size = 14;
    struct str end =
        code.len > call_and_test_size ? str_skip(code, code.len - call_and_test_size) : code;
    return str_find(end, STR("\xb8\x38\0\0\0\x0f\x05")) ||
           str_find(end, STR("\xb8\xb3\x01\0\0\x0f\x05"));
}

/* push %ebp; mov %esp,%ebp */
static bool sets_ebp(struct str function)
{
    const size_t longest_prologue = 16;
    return str_find(str_head(function, longest_prologue), STR("\x55\x89\xe5"));
}

const struct cpu cpu_x86_64 = {
    .elf_machine = EM_X86_64,
    .word_size = 8,
    .sp = RSP,
    .fp = RBP,
    .pc = RIP,
    .return_column = RIP,
    .result = RAX,
    .callee_saved = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
    .address_mask = UINT64_MAX,
    .perf_mask = 0xff01ff,
    .perf_to_dwarf = perf_to_dwarf_64,
    .perf_register_count = COUNT_OF(perf_to_dwarf_64),
    .ends_with_call = ends_with_call,
    .rule_from_code = x86_rule_from_code,
    .rule_from_stub = x86_rule_from_stub,
    .rule_from_entry = x86_rule_from_entry,
    .passes_result_on = passes_result_on,
    .ends_after_clone = ends_after_clone,
    .sets_frame_pointer = x86_sets_frame_pointer,
};

const struct cpu cpu_i386 = {
    .elf_machine = EM_386,
    .word_size = 4,
    .sp = ESP,
    .fp = EBP,
    .pc = EIP,
    .return_column = EIP,
    .callee_saved = 1 << EBX | 1 << EBP | 1 << ESI | 1 << EDI,
    .address_mask = UINT32_MAX,
    .perf_to_dwarf = perf_to_dwarf_32,
    .perf_register_count = COUNT_OF(perf_to_dwarf_32),
    .ends_with_call = ends_with_call,
    .sets_frame_pointer = sets_ebp,
};
