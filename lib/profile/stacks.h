/* Distinct stacks and their weights. A stack is a sequence of name ids, root first. */
#pragma once

#include "base/intern.h"
#include "profile/weight.h"

struct stack {
    const uint32_t *names;
    size_t depth;
};

/* Equal stacks have equal bytes. */
static inline struct str stack_bytes(struct stack stack)
{
    return (struct str){(const char *)stack.names, stack.depth * sizeof *stack.names};
}

static inline struct stack stack_of_bytes(struct str bytes)
{
    return (struct stack){(const void *)bytes.ptr, bytes.len / sizeof(uint32_t)};
}

/* A stack as it is stored: each id in `width` bytes, which is 1, 2 or 4. */
struct stored_stack {
    const char *ids;
    size_t depth;
    size_t width;
};

static inline uint32_t stored_stack_name(struct stored_stack stack, size_t frame)
{
    uint16_t half;
    uint32_t whole;
    if (stack.width == sizeof(uint8_t))
        return (uint8_t)stack.ids[frame];
    if (stack.width == sizeof half) {
        memcpy(&half, stack.ids + frame * sizeof half, sizeof half);
        return half;
    }
    memcpy(&whole, stack.ids + frame * sizeof whole, sizeof whole);
    return whole;
}

/* The same stack, added one or more times in a row. */
struct stack_run {
    weight_t weight;
    uint32_t stack;
};

/* Zeroed is empty. */
struct stacks {
    struct interner names;
    struct interner sequences; /* a stack's id is that of its sequence */
    ARRAY(weight_t) weights;   /* by stack id */
    ARRAY(uint64_t) samples;   /* likewise, if they came through stacks_add_sample() */

    bool ordered; /* keep `runs` too */
    ARRAY(struct stack_run) runs;

    /* Store each stack in the least width that holds its ids, and that width after them. */
    bool packed;
    struct buffer packing;
};

/* Returns the stack's id. */
uint32_t stacks_add(struct stacks *stacks, struct stack stack, weight_t weight);
/* The same, and counts one more sample of that stack. */
void stacks_add_sample(struct stacks *stacks, struct stack stack, weight_t weight);
void stacks_add_all(struct stacks *stacks, const struct stacks *other);
/* Frees the index, after which nothing may be added. */
void stacks_end_adding(struct stacks *stacks);
/* Drops the stacks, but not the names, whose ids stay good. */
void stacks_clear(struct stacks *stacks);
void stacks_deinit(struct stacks *stacks);

static inline uint32_t stacks_count(const struct stacks *stacks)
{
    return interner_count(&stacks->sequences);
}

/* Only if they are not packed. */
static inline struct stack stacks_get(const struct stacks *stacks, uint32_t id)
{
    return stack_of_bytes(interner_text(&stacks->sequences, id));
}

static inline struct stored_stack stacks_get_stored(const struct stacks *stacks, uint32_t id)
{
    struct str bytes = interner_text(&stacks->sequences, id);
    size_t width = stacks->packed ? (size_t)bytes.ptr[--bytes.len] : sizeof(uint32_t);
    return (struct stored_stack){bytes.ptr, bytes.len >> __builtin_ctzl(width), width};
}

/*
 * For a loop that is at the first of `count` ids: starts loading the stacks that it comes to soon.
 * gcc drops a call to a function that only prefetches, unless it is inlined first.
 */
__attribute__((always_inline)) static inline void stacks_prefetch(const struct stacks *stacks,
                                                                  const uint32_t *ids, size_t count)
{
    const size_t ahead = 8;
    if (count <= 2 * ahead)
        return;
    __builtin_prefetch(&stacks->sequences.strings.items[ids[2 * ahead]]);
    __builtin_prefetch(interner_text(&stacks->sequences, ids[ahead]).ptr);
    __builtin_prefetch(&stacks->weights.items[ids[ahead]]);
}
