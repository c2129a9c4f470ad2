/* How stacks that are already folded reach their consumer, as samples do through a sample_sink. */
#pragma once

#include "profile/stacks.h"

#define STACK_DROPPED UINT32_MAX

struct weighted_stack {
    struct stack stack;
    size_t shared; /* how many frames it begins with in common with the stack before */
    weight_t weight;
    weight_t old_weight; /* in a differential profile */
    bool has_lines;      /* as naming_parse_frame() takes it */
    bool has_cells;      /* id_of_latest() will be called for it */
};

struct stack_sink {
    struct interner *names; /* the producer adds to these, and its stacks are ids in them */
    /* Called for each stack in order, but not always on the same thread. */
    void (*take)(void *context, const struct weighted_stack *weighted);
    void *context;
    /* Unless this is set, the source lines that a heading announces are taken off the names. */
    bool takes_lines;
    /*
     * A sink that sets this gets a timeline in the profile's summary, if the input has one. It is
     * called after take(), and gives the id that the stack's cells are to have there. Several
     * stacks may share one. STACK_DROPPED leaves the cells out.
     */
    uint32_t (*id_of_latest)(void *context);
};
