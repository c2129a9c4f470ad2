/* Writes folded text. */
#pragma once

#include "base/writer.h"
#include "profile/comparison.h"
#include "profile/stacks.h"
#include "profile/timeline.h"

/* Appends "root;caller;leaf". */
void folded_print_stack(struct buffer *out, const struct interner *names, struct stack stack);
/* Appends "root;caller;leaf 12" and a newline. */
void folded_print_line(struct buffer *out, const struct interner *names, struct stack stack,
                       weight_t weight);
/* A line for each stack, in bytewise order; or, if they are ordered, for each run. */
void folded_print_stacks(const struct stacks *stacks, struct writer *out);
/*
 * The same, with the comments of their timeline. Ordered stacks go thread after thread, and then
 * the timeline's cells are left in that order.
 */
void folded_print_timeline(const struct stacks *stacks, struct timeline *timeline,
                           struct writer *out);
/* "stack old new" lines, sorted. `normalise` scales the old weights to the new total. */
void folded_print_comparison(const struct comparison *comparison, bool normalise,
                             struct writer *out);
