/* The slow step, which follows every register and evaluates DWARF expressions. */
#pragma once

#include "unwind/stack_copy.h"

#include <elfutils/libdw.h>

/* The bytes below the stack pointer that a function may use. No copy has them. */
enum {
    RED_ZONE_SIZE = 128
};

struct general_step {
    const struct cpu *cpu;
    Dwarf_Frame *row;
    struct stack_copy *stack;
    const uint64_t *red_zone_word; /* what to take a load from there to give, or NULL */

    /* Results: what the frame's base and its return address depend on. */
    bool used_red_zone;
    bool used_scratch_register;
    bool lacked_constant; /* see struct cpu */
};

/*
 * Works out the registers of a frame's caller. False if that needs something unknown.
 *
 * A register that the row does not mention keeps its value, even one that the ABI lets a callee
 * change: hand-written assembly keeps its frame's base in such a one across calls to its own
 * helpers. So beyond an interrupted frame, `used_scratch_register` makes the step only a guess.
 */
bool unwind_general_step(struct general_step *step, const struct registers *frame,
                         struct registers *caller);
/* Where the frame has saved a register of its caller. 0 if it has not, or if that is unknown. */
uint64_t unwind_general_slot(const struct general_step *step, const struct registers *frame,
                             unsigned number);
