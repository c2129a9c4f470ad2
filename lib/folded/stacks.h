/* Distinct stacks and their weights. A stack is a sequence of name ids, root first. */
#pragma once

#include "base/intern.h"
#include "base/writer.h"
#include "folded/weight.h"

struct stack {
    const uint32_t *names;
    size_t depth;
};

/* Zeroed is empty. */
struct stacks {
    struct interner names;
    struct interner sequences; /* a stack's id is that of its sequence */
    ARRAY(weight_t) weights;   /* by stack id */
};

/* Returns the stack's id. */
uint32_t stacks_add(struct stacks *stacks, struct stack stack, weight_t weight);
void stacks_add_all(struct stacks *stacks, const struct stacks *other);
void stacks_deinit(struct stacks *stacks);

static inline uint32_t stacks_count(const struct stacks *stacks)
{
    return interner_count(&stacks->sequences);
}

static inline struct stack stacks_get(const struct stacks *stacks, uint32_t id)
{
    struct str bytes = interner_text(&stacks->sequences, id);
    return (struct stack){(const void *)bytes.ptr, bytes.len / sizeof(uint32_t)};
}

/* All stack ids, in the bytewise order of their text. The caller frees the result. */
uint32_t *stacks_sorted_ids(const struct stacks *stacks);

/* Appends "root;caller;leaf". */
void stack_print(struct buffer *out, const struct interner *names, struct stack stack);
/* Appends a line of folded text. */
void stack_print_line(struct buffer *out, const struct interner *names, struct stack stack,
                      weight_t weight);
void stacks_print(const struct stacks *stacks, struct writer *out);
