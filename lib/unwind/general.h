/* The slow step, which follows every register and evaluates DWARF expressions. */
#pragma once

#include "unwind/stack_copy.h"

#include <elfutils/libdw.h>

/* Replaces a frame's registers with its caller's. False if that needs something unknown. */
bool unwind_general_step(const struct cpu *cpu, Dwarf_Frame *row, struct stack_copy *stack,
                         struct registers *registers);
