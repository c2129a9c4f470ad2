/* Finds a thread's state in CPython, and walks its frames. */
#pragma once

#include "runtime/interpreter.h"

bool cpython_read_stack(const struct interpreter *interpreter, struct stack_read *read);
