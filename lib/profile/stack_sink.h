/* How stacks that are already folded reach their consumer, as samples do through a sample_sink. */
#pragma once

#include "profile/stacks.h"

struct weighted_stack {
    struct stack stack;
    size_t shared; /* how many frames it begins with in common with the stack before */
    weight_t weight;
    weight_t old_weight; /* in a differential profile */
    bool has_lines;      /* as naming_parse_frame() takes it */
};

struct stack_sink {
    struct interner *names; /* the producer adds to these, and its stacks are ids in them */
    /* Called for each stack in order, but not always on the same thread. */
    void (*take)(void *context, const struct weighted_stack *weighted);
    void *context;
    bool
        takes_lines; /* or else the source lines that a heading announces are taken off the names */
};
