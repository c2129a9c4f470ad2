/* The bytes that were copied from a thread's stack, from its stack pointer up. */
#pragma once

#include "unwind/cpu.h"

struct stack_copy {
    uint64_t address;
    struct str bytes;
    unsigned word_size;
    bool ran_out; /* a load was past the end */
};

static inline bool stack_copy_load(struct stack_copy *stack, uint64_t address, uint64_t *value)
{
    struct str rest = str_skip(stack->bytes, address - stack->address);
    if (rest.len < stack->word_size) {
        stack->ran_out |= address >= stack->address;
        return false;
    }
    *value = 0;
    if (stack->word_size == sizeof(uint64_t))
        memcpy(value, rest.ptr, sizeof(uint64_t));
    else
        memcpy(value, rest.ptr, sizeof(uint32_t));
    return true;
}
