/* Walks the control frames of a Ruby thread. */
#pragma once

#include "runtime/interpreter.h"

bool ruby_read_stack(const struct interpreter *interpreter, struct stack_read *read);
