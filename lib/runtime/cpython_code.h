/* What CPython's code objects say: a function's name and file. */
#pragma once

#include "runtime/cpython_layout.h"

/* The function that a frame runs. NULL if that is no code object. A nameless one is not the user's.
 */
struct interpreted_function *cpython_function_of(const struct cpython *python,
                                                 struct stack_read *read, uint64_t frame,
                                                 uint64_t code);
