#include "base/memory.h"
#include "unwind/aarch64_scan.h"

#include <elf.h>

enum {
    X19 = 19,
    FP = AARCH64_FP,
    LR = AARCH64_LR,
    SP = AARCH64_SP,
    PC = 32,
    INSTRUCTION_SIZE = AARCH64_INSTRUCTION_SIZE
};

static const uint8_t perf_to_dwarf[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                        11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                        22, 23, 24, 25, 26, 27, 28, FP, LR, SP, PC};

static bool ends_with_call(struct str code)
{
    return aarch64_is_call(aarch64_instruction_at(code, code.len - INSTRUCTION_SIZE));
}

/* Where struct rt_sigframe, at the stack pointer, keeps a register: after siginfo and ucontext. */
static struct place in_signal_frame(unsigned number)
{
    const int32_t first_register = 128 + 176 + 8;
    return (struct place){first_register + 8 * (int32_t)number, PLACE_SP};
}

/* The vdso's signal trampoline has no CFI. It is looked up by the nop just before it, too. */
static bool rule_for_trampoline(struct str code, size_t at, struct unwind_rule *rule)
{
    const uint32_t mov_x8_rt_sigreturn = 0xd2801168;
    const uint32_t svc_0 = 0xd4000001;
    at -= at % INSTRUCTION_SIZE;
    for (size_t start = at ? at - INSTRUCTION_SIZE : 0; start <= at + INSTRUCTION_SIZE;
         start += INSTRUCTION_SIZE) {
        if (aarch64_instruction_at(code, start) == mov_x8_rt_sigreturn &&
            aarch64_instruction_at(code, start + INSTRUCTION_SIZE) == svc_0) {
            *rule = (struct unwind_rule){.kind = RULE_PLACES,
                                         .is_signal_frame = true,
                                         .cfa_is_loaded = true,
                                         .cfa = in_signal_frame(SP),
                                         .return_address = in_signal_frame(PC),
                                         .fp = in_signal_frame(FP),
                                         .link = in_signal_frame(LR)};
            return true;
        }
    }
    return false;
}

static bool rule_from_code(struct str code, size_t at, bool is_caller, struct unwind_rule *rule)
{
    return rule_for_trampoline(code, at, rule) || aarch64_scan(code, at, is_caller, rule);
}

/* add x29, sp, #N */
static bool sets_frame_pointer(struct str function)
{
    const size_t longest_prologue = 64;
    for (size_t at = 0; at < longest_prologue; at += INSTRUCTION_SIZE)
        if ((aarch64_instruction_at(function, at) & 0xffc003ff) == 0x910003fd)
            return true;
    return false;
}

const struct cpu cpu_aarch64 = {
    .elf_machine = EM_AARCH64,
    .word_size = 8,
    .sp = SP,
    .fp = FP,
    .pc = PC,
    .return_column = LR,
    .callee_saved = (UINT64_C(1) << LR) - (UINT64_C(1) << X19),
    .constant = UINT64_C(1) << AARCH64_VG,
    .address_mask = (UINT64_C(1) << 48) - 1,
    .perf_mask = (UINT64_C(1) << COUNT_OF(perf_to_dwarf)) - 1,
    .perf_extended_mask = UINT64_C(1) << AARCH64_VG,
    .perf_link_mask = UINT64_C(1) << LR,
    .perf_to_dwarf = perf_to_dwarf,
    .perf_register_count = COUNT_OF(perf_to_dwarf),
    .ends_with_call = ends_with_call,
    .rule_from_code = rule_from_code,
    .sets_frame_pointer = sets_frame_pointer,
};
