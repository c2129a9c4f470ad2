/* Finds the states that CPython keeps for a thread: one in each subinterpreter that it is in. */
#pragma once

#include "runtime/cpython_layout.h"

enum {
    CPYTHON_MOST_STATES = 8
};

/* Those that have frames, the innermost first. Returns how many. */
size_t cpython_find_states(const struct cpython *python, struct stack_read *read,
                           uint64_t states[CPYTHON_MOST_STATES]);
/* 0 if it has none. */
uint64_t cpython_innermost_frame(const struct cpython *python, struct remote *memory,
                                 uint64_t state);
