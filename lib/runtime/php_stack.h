/* The walk through PHP's frames, which are linked from the innermost one. */
#pragma once

#include "runtime/interpreter.h"

bool php_read_stack(const struct interpreter *interpreter, struct stack_read *read);
