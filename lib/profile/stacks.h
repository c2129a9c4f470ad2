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
};

/* Returns the stack's id. */
uint32_t stacks_add(struct stacks *stacks, struct stack stack, weight_t weight);
/* The same, and counts one more sample of that stack. */
void stacks_add_sample(struct stacks *stacks, struct stack stack, weight_t weight);
void stacks_add_all(struct stacks *stacks, const struct stacks *other);
/* Drops the stacks, but not the names, whose ids stay good. */
void stacks_clear(struct stacks *stacks);
void stacks_deinit(struct stacks *stacks);

static inline uint32_t stacks_count(const struct stacks *stacks)
{
    return interner_count(&stacks->sequences);
}

static inline struct stack stacks_get(const struct stacks *stacks, uint32_t id)
{
    return stack_of_bytes(interner_text(&stacks->sequences, id));
}
