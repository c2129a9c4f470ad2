/* x86-64, and the 32-bit tasks that it runs. */
#include "base/cursor.h"
#include "base/memory.h"
#include "built_in.h"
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

/* musl's and Go's have no CFI. `code` starts at the trampoline, and sp is at a ucontext_t. */
static bool rule_of_signal_return(struct str code, struct unwind_rule *rule)
{
    enum {
        SAVED_RBP = 120,
        SAVED_RSP = 160,
        SAVED_RIP = 168
    };
    /* mov $SYS_rt_sigreturn,%rax; syscall */
    if (!str_starts(code, STR("\x48\xc7\xc0\x0f\0\0\0\x0f\x05")))
        return false;
    *rule = (struct unwind_rule){.kind = RULE_PLACES,
                                 .is_signal_frame = true,
                                 .cfa_is_loaded = true,
                                 .cfa = {SAVED_RSP, PLACE_SP},
                                 .return_address = {SAVED_RIP, PLACE_SP},
                                 .fp = {SAVED_RBP, PLACE_SP}};
    return true;
}

static bool rule_from_code(struct str code, size_t at, bool is_caller, struct unwind_rule *rule)
{
    return rule_of_signal_return(str_skip(code, at + is_caller), rule) ||
           (HAS_CAPSTONE && x86_rule_from_code(code, at, is_caller, rule));
}

/* push %rbp, and soon after it mov %rsp,%rbp in either encoding. */
static bool sets_rbp(struct str function)
{
    const size_t longest_prologue = 48;
    struct str prologue = str_head(function, longest_prologue);
    const char *push = str_find_char(prologue, '\x55');
    struct str after = push ? str_between(push, str_end(prologue)) : STR("");
    return str_find(after, STR("\x48\x89\xe5")) || str_find(after, STR("\x48\x8b\xec"));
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
    .rule_from_code = rule_from_code,
    .rule_from_stub = HAS_CAPSTONE ? x86_rule_from_stub : NULL,
    .rule_from_entry = HAS_CAPSTONE ? x86_rule_from_entry : NULL,
    .passes_result_on = passes_result_on,
    .ends_after_clone = ends_after_clone,
    .sets_frame_pointer = sets_rbp,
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
