#include "unwind/general.h"

#include "unwind/rule.h"

#include <dwarf.h>

enum {
    OPERAND_LIMIT = 16,
    WORD_BITS = 64
};

struct machine {
    const struct general_step *step;
    const struct registers *registers;
    uint64_t cfa;
    uint64_t used_registers, lacked_registers; /* a bit for each */
    bool used_red_zone;
    uint64_t operands[OPERAND_LIMIT];
    size_t depth;
};

static bool push(struct machine *machine, uint64_t value)
{
    if (machine->depth == OPERAND_LIMIT)
        return false;
    machine->operands[machine->depth++] = value;
    return true;
}

static bool push_register(struct machine *machine, uint64_t number, uint64_t addend)
{
    if (number >= UNWIND_REGISTERS)
        return false;
    uint64_t bit = UINT64_C(1) << number;
    if (!(machine->registers->known & bit)) {
        machine->lacked_registers |= bit;
        return false;
    }
    machine->used_registers |= bit;
    return push(machine, machine->registers->values[number] + addend);
}

static bool dereference(struct machine *machine, uint64_t *value)
{
    const struct general_step *step = machine->step;
    if (step->stack->address - *value - 1 >= RED_ZONE_SIZE)
        return stack_copy_load(step->stack, *value, value);
    machine->used_red_zone = true;
    if (step->red_zone_word)
        *value = *step->red_zone_word;
    return step->red_zone_word;
}

static bool apply_binary(uint8_t atom, uint64_t *left, uint64_t right)
{
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_or:
        *left |= right;
        return true;
    case DW_OP_shl:
        *left <<= right % WORD_BITS;
        return true;
    case DW_OP_shr:
        *left >>= right % WORD_BITS;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

/* The operations that compilers, glibc and OpenSSL use in CFI. None of them branches. */
static bool execute(struct machine *machine, const Dwarf_Op *op)
{
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return push(machine, (uint64_t)op->atom - DW_OP_lit0);
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        return push(machine, op->number);
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return push_register(machine, (uint64_t)op->atom - DW_OP_breg0, op->number);
    if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
        return push_register(machine, op->number, op->atom == DW_OP_bregx ? op->number2 : 0);
    if (op->atom == DW_OP_call_frame_cfa)
        return push(machine, machine->cfa);
    if (machine->depth == 0)
        return false;

    uint64_t *top = &machine->operands[machine->depth - 1];
    switch (op->atom) {
    case DW_OP_deref:
        return dereference(machine, top);
    case DW_OP_plus_uconst:
        *top += op->number;
        return true;
    case DW_OP_dup:
        return push(machine, *top);
    case DW_OP_drop:
        machine->depth--;
        return true;
    case DW_OP_stack_value:
        return true;
    default:
        return machine->depth-- >= 2 && apply_binary(op->atom, top - 1, *top);
    }
}

static bool evaluate(struct machine *machine, const Dwarf_Op *ops, size_t count, uint64_t *result)
{
    machine->depth = 0;
    for (size_t i = 0; i < count; i++)
        if (!execute(machine, &ops[i]))
            return false;
    if (machine->depth == 0)
        return false;
    *result = machine->operands[machine->depth - 1];
    return true;
}

static bool find_cfa(struct machine *machine)
{
    Dwarf_Op *ops;
    size_t count;
    return dwarf_frame_cfa(machine->step->row, &ops, &count) == 0 &&
           evaluate(machine, ops, count, &machine->cfa);
}

static bool gives_value(const Dwarf_Op *last)
{
    return last->atom == DW_OP_stack_value || last->atom == DW_OP_regx;
}

static bool recover(struct machine *machine, unsigned number, uint64_t *value)
{
    const struct general_step *step = machine->step;
    Dwarf_Op storage[3];
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_register(step->row, (int)number, storage, &ops, &count) != 0)
        return false;
    if (count > 0) {
        if (!evaluate(machine, ops, count, value))
            return false;
        uint64_t address = *value;
        if (gives_value(&ops[count - 1]) || stack_copy_load(step->stack, address, value))
            return true;
        /* Below the stack pointer is a slot that an epilogue has popped. */
        if (address >= machine->registers->values[step->cpu->sp])
            return false;
    }
    /* libdw does not tell a register that was never touched from one that is undefined. */
    if (number == step->cpu->pc || !registers_has(machine->registers, number))
        return false;
    *value = machine->registers->values[number];
    return true;
}

bool unwind_general_step(struct general_step *step, const struct registers *frame,
                         struct registers *caller)
{
    const struct cpu *cpu = step->cpu;
    struct machine machine = {.step = step, .registers = frame};
    int column = dwarf_frame_info(step->row, NULL, NULL, NULL);
    uint64_t value;
    bool found = column >= 0 && find_cfa(&machine) && recover(&machine, (unsigned)column, &value);
    uint64_t preserved =
        cpu->callee_saved | cpu->constant | UINT64_C(1) << cpu->sp | UINT64_C(1) << cpu->pc;
    step->used_scratch_register = machine.used_registers & ~preserved;
    step->used_red_zone = machine.used_red_zone;
    step->lacked_constant = machine.lacked_registers & cpu->constant;
    if (!found)
        return false;

    *caller = *frame;
    caller->known &= cpu->constant;
    registers_set(caller, cpu->pc, value);
    registers_set(caller, cpu->sp, machine.cfa);
    for (unsigned number = 0; number < cpu->pc; number++)
        if (number != (unsigned)column &&
            (number != cpu->sp || unwind_row_sets_sp(cpu, step->row)) &&
            recover(&machine, number, &value))
            registers_set(caller, number, value);
    return true;
}

uint64_t unwind_general_slot(const struct general_step *step, const struct registers *frame,
                             unsigned number)
{
    struct machine machine = {.step = step, .registers = frame};
    Dwarf_Op storage[3];
    Dwarf_Op *ops;
    size_t count;
    uint64_t address;
    bool is_saved = find_cfa(&machine) &&
                    dwarf_frame_register(step->row, (int)number, storage, &ops, &count) == 0 &&
                    count > 0 && !gives_value(&ops[count - 1]) &&
                    evaluate(&machine, ops, count, &address);
    return is_saved ? address : 0;
}
