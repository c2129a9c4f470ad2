#include "unwind/rule.h"

#include "base/memory.h"

#include <dwarf.h>

struct expression {
    const Dwarf_Op *ops;
    size_t count;
};

static bool set_place(struct place *place, enum place_base base, uint64_t offset)
{
    *place = (struct place){(int32_t)offset, (uint8_t)base};
    return (int64_t)offset == place->offset;
}

/* An operation that adds a constant to the stack or frame pointer. */
static bool reduce_register_op(const struct cpu *cpu, const Dwarf_Op *op, struct place *place)
{
    bool is_short = op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31;
    uint64_t number = is_short ? (uint64_t)op->atom - DW_OP_breg0 : op->number;
    return (is_short || op->atom == DW_OP_bregx) && (number == cpu->sp || number == cpu->fp) &&
           set_place(place, number == cpu->sp ? PLACE_SP : PLACE_FP,
                     is_short ? op->number : op->number2);
}

/* The x86 linkers' sp + N + ((pc & 15) >= K ? word : 0): a lazy PLT entry pushes at its byte K. */
static bool reduce_plt(const struct cpu *cpu, struct expression cfa, struct unwind_rule *rule)
{
    const Dwarf_Op *op = cfa.ops;
    if (cfa.count != 9 || op[1].atom != DW_OP_breg0 + cpu->pc || op[2].atom != DW_OP_lit15 ||
        op[3].atom != DW_OP_and || op[4].atom < DW_OP_lit0 || op[4].atom > DW_OP_lit15 ||
        op[5].atom != DW_OP_ge || op[7].atom != DW_OP_shl || op[8].atom != DW_OP_plus ||
        !reduce_register_op(cpu, op, &rule->cfa))
        return false;
    bool pushed = rule->elf_address % 16 >= (uint64_t)op[4].atom - DW_OP_lit0;
    return set_place(&rule->cfa, rule->cfa.base, op[0].number + (pushed ? cpu->word_size : 0));
}

static bool reduce_cfa(const struct cpu *cpu, Dwarf_Frame *row, struct unwind_rule *rule)
{
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(row, &ops, &count) != 0 || count == 0)
        return false;
    rule->cfa_is_loaded = count == 2 && ops[1].atom == DW_OP_deref;
    if (count == 1)
        return reduce_register_op(cpu, ops, &rule->cfa);
    /* A load from below the stack pointer is not in the copy, and needs the general step. */
    if (rule->cfa_is_loaded)
        return reduce_register_op(cpu, ops, &rule->cfa) &&
               (rule->cfa.base != PLACE_SP || rule->cfa.offset >= 0);
    return reduce_plt(cpu, (struct expression){ops, count}, rule);
}

enum reduced {
    REDUCED,
    UNDEFINED,
    TOO_COMPLEX
};

/* libdw begins each location with DW_OP_call_frame_cfa, whether or not the rest uses it. */
static enum reduced reduce_register(const struct cpu *cpu, Dwarf_Frame *row, unsigned number,
                                    struct place *place)
{
    Dwarf_Op storage[3];
    Dwarf_Op *ops;
    size_t count;
    *place = (struct place){0, PLACE_UNCHANGED};
    if (dwarf_frame_register(row, (int)number, storage, &ops, &count) != 0)
        return TOO_COMPLEX;
    if (count == 0)
        return ops ? UNDEFINED : REDUCED;
    if (ops[0].atom != DW_OP_call_frame_cfa || count > 2)
        return TOO_COMPLEX;
    if (count == 1 || ops[1].atom == DW_OP_plus_uconst)
        return set_place(place, PLACE_CFA, count == 1 ? 0 : ops[1].number) ? REDUCED : TOO_COMPLEX;
    return reduce_register_op(cpu, &ops[1], place) ? REDUCED : TOO_COMPLEX;
}

bool unwind_row_sets_sp(const struct cpu *cpu, Dwarf_Frame *row)
{
    Dwarf_Op storage[3];
    Dwarf_Op *ops;
    size_t count;
    return dwarf_frame_register(row, (int)cpu->sp, storage, &ops, &count) == 0 && count > 0 &&
           !(count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_stack_value);
}

static enum rule_kind reduce_row(const struct cpu *cpu, Dwarf_Frame *row, struct unwind_rule *rule)
{
    int column = dwarf_frame_info(row, NULL, NULL, &rule->is_signal_frame);
    if (column < 0 || column >= UNWIND_REGISTERS)
        return RULE_UNKNOWN;
    enum reduced return_address =
        reduce_register(cpu, row, (unsigned)column, &rule->return_address);
    if (return_address == UNDEFINED)
        return RULE_ROOT;
    rule->keeps_link = return_address == REDUCED && (unsigned)column == cpu->return_column &&
                       rule->return_address.base == PLACE_UNCHANGED;
    /* A frame pointer that libdw calls undefined was never touched, and the ABI preserves it. */
    bool simple = return_address == REDUCED && (unsigned)column == cpu->return_column &&
                  reduce_cfa(cpu, row, rule) &&
                  reduce_register(cpu, row, cpu->fp, &rule->fp) != TOO_COMPLEX &&
                  (rule->is_signal_frame ? rule->cfa_is_loaded : !unwind_row_sets_sp(cpu, row));
    return simple ? RULE_PLACES : RULE_GENERAL;
}

/* After an SVE frame's epilogue, gcc 12 gives a new offset to a CFA that was an expression. */
static bool has_valid_cfa(Dwarf_Frame *row)
{
    Dwarf_Op *ops;
    size_t count;
    return dwarf_frame_cfa(row, &ops, &count) == 0;
}

bool unwind_rule_from_cfi(struct unwind_rule *rule, const struct cpu *cpu, Dwarf_CFI *cfi,
                          uint64_t elf_address)
{
    Dwarf_Frame *row;
    if (!cfi || dwarf_cfi_addrframe(cfi, elf_address, &row) != 0)
        return false;
    struct unwind_rule reduced = {.cfi = cfi, .elf_address = elf_address};
    reduced.kind = (uint8_t)reduce_row(cpu, row, &reduced);
    bool is_valid = reduced.kind != RULE_GENERAL || has_valid_cfa(row);
    if (is_valid)
        *rule = reduced;
    free(row);
    return is_valid;
}

struct unwind_rule unwind_rule_at_entry(const struct cpu *cpu)
{
    struct unwind_rule rule = {.kind = RULE_PLACES, .cfa = {0, PLACE_SP}};
    if (cpu->return_column == cpu->pc) {
        rule.cfa.offset = (int32_t)cpu->word_size;
        rule.return_address = (struct place){-rule.cfa.offset, PLACE_CFA};
    }
    return rule;
}

Dwarf_Frame *unwind_rule_row(struct unwind_rule *rule)
{
    if (!rule->row && rule->cfi && dwarf_cfi_addrframe(rule->cfi, rule->elf_address, &rule->row))
        rule->row = NULL;
    return rule->row;
}

void unwind_rule_deinit(struct unwind_rule *rule)
{
    free(rule->row);
}
