/* Writes folded text. */
#pragma once

#include "base/writer.h"
#include "profile/comparison.h"
#include "profile/stacks.h"

/* Appends "root;caller;leaf". */
void folded_print_stack(struct buffer *out, const struct interner *names, struct stack stack);
/* Appends "root;caller;leaf 12" and a newline. */
void folded_print_line(struct buffer *out, const struct interner *names, struct stack stack,
                       weight_t weight);
/* A line for each stack, in bytewise order; or, if they are ordered, for each run. */
void folded_print_stacks(const struct stacks *stacks, struct writer *out);
/* "stack old new" lines, sorted. `normalise` scales the old weights to the new total. */
void folded_print_comparison(const struct comparison *comparison, bool normalise,
                             struct writer *out);
