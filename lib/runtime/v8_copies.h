/*
 * So that JIT code can reach the builtins with a short call, V8 may put them beside it a second
 * time. Where it cannot map their file there, it copies them, and nothing says where to.
 */
#pragma once

#include "runtime/v8_heap.h"

/* Each gives the ELF address that the one in the process stands for, or 0. */
uint64_t v8_copies_recall(struct v8 *v8, uint64_t address);
uint64_t v8_copies_search(struct v8 *v8, uint64_t address);
