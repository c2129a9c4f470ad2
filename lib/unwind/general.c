#include "unwind/general.h"

#include <dwarf.h>

enum {
    OPERAND_LIMIT = 16,
    WORD_BITS = 64
};

struct machine {
    const struct registers *registers;
    struct stack_copy *stack;
    uint64_t cfa;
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
    return number < UNWIND_REGISTERS && registers_has(machine->registers, (unsigned)number) &&
           push(machine, machine->registers->values[number] + addend);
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
        return stack_copy_load(machine->stack, *top, top);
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

static bool recover(struct machine *machine, Dwarf_Frame *row, unsigned number, bool preserved,
                    uint64_t *value)
{
    Dwarf_Op storage[3];
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_register(row, (int)number, storage, &ops, &count) != 0)
        return false;
    if (count > 0) {
        if (!evaluate(machine, ops, count, value))
            return false;
        uint8_t last = ops[count - 1].atom;
        if (last == DW_OP_stack_value || last == DW_OP_regx)
            return true;
        /* Below the copy is a slot that an epilogue has popped. */
        if (*value >= machine->stack->address)
            return stack_copy_load(machine->stack, *value, value);
    }
    /* libdw calls an untouched rbx undefined, so go by the ABI. */
    if (!preserved || !registers_has(machine->registers, number))
        return false;
    *value = machine->registers->values[number];
    return true;
}

bool unwind_general_step(const struct cpu *cpu, Dwarf_Frame *row, struct stack_copy *stack,
                         struct registers *registers)
{
    struct machine machine = {.registers = registers, .stack = stack};
    Dwarf_Op *ops;
    size_t count;
    int column = dwarf_frame_info(row, NULL, NULL, NULL);
    uint64_t value;
    if (column < 0 || dwarf_frame_cfa(row, &ops, &count) != 0 ||
        !evaluate(&machine, ops, count, &machine.cfa) ||
        !recover(&machine, row, (unsigned)column, (unsigned)column != cpu->pc, &value))
        return false;

    struct registers caller = {0};
    registers_set(&caller, cpu->pc, value);
    registers_set(&caller, cpu->sp, machine.cfa);
    for (unsigned number = 0; number < cpu->pc; number++)
        if (number != (unsigned)column &&
            recover(&machine, row, number, cpu->callee_saved >> number & 1, &value))
            registers_set(&caller, number, value);
    *registers = caller;
    return true;
}
