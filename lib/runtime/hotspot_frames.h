/* Unwinds and names one frame of the code that a JVM has generated. */
#pragma once

#include "runtime/vm.h"

/* As struct vm_kind has them. */
bool hotspot_read_frame(struct vm *vm, struct vm_frame *frame);
void hotspot_deinit(struct vm *vm);
