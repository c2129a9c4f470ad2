/* Says what each of V8's frames is, from the code that it runs: a builtin, or JIT code. */
#pragma once

#include "runtime/vm.h"

/* As struct vm_kind has it. */
bool v8_read_frame(struct vm *vm, struct vm_frame *frame);
