/* Walks a thread's frames in CPython. */
#pragma once

#include "runtime/interpreter.h"

bool cpython_read_stack(const struct interpreter *interpreter, struct stack_read *read);
