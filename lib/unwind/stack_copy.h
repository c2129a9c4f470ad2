/* The bytes that were copied from a thread's stack, from its stack pointer up. */
#pragma once

#include "unwind/cpu.h"

/* Memory of another stack that the thread's frames go on in, as it was at the same moment. */
struct stack_piece {
    uint64_t address;
    struct str bytes;
};

struct stack_copy {
    uint64_t address;
    struct str bytes;
    unsigned word_size;
    const struct stack_piece *pieces;
    size_t piece_count;
    bool ran_out; /* a load was past the end */
};

/* What the copy, or else a piece, has from the address on. Empty if not a whole word. */
static inline struct str stack_copy_from(const struct stack_copy *stack, uint64_t address)
{
    struct str rest = str_skip(stack->bytes, address - stack->address);
    for (size_t i = 0; rest.len < stack->word_size && i < stack->piece_count; i++)
        rest = str_skip(stack->pieces[i].bytes, address - stack->pieces[i].address);
    return rest.len < stack->word_size ? STR("") : rest;
}

static inline bool stack_copy_load(struct stack_copy *stack, uint64_t address, uint64_t *value)
{
    struct str rest = stack_copy_from(stack, address);
    if (!rest.len) {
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
