/*
 * Feeds folded stacks to a tree, reshaping each stack on the way. A function is one frame whatever
 * its source lines, which go to the rows.
 */
#pragma once

#include "profile/stack_sink.h"
#include "profile/tree_rows.h"

/* A name of the input, taken apart. */
struct located_name {
    uint32_t function, place;
};

/* Set the first group and zero the rest. */
struct tree_builder {
    struct tree *tree;
    bool reverse;     /* leaves become roots */
    bool mark_wakers; /* frames after one named -- get _[w] */
    /* Keep only stacks through one of these functions, from the innermost of them on. */
    const char *const *bases;
    size_t base_count;

    struct tree_rows rows;
    bool keeps_rows; /* from the first stack that has lines or cells on */
    bool owes_order; /* the tree was ordered until a stack had cells */
    uint32_t latest_row;
    ARRAY(struct located_name) located; /* by name id; zeroed until it is met with lines */
    ARRAY(uint32_t) names, places;      /* of the stack in hand */
};

struct stack_sink tree_builder_sink(struct tree_builder *builder);
/*
 * Finishes the tree, and gives the rows the profile's timeline, which may be NULL. With one, the
 * tree is never ordered; see profile/tree_chart.h.
 */
void tree_builder_finish(struct tree_builder *builder, struct timeline *timeline);
void tree_builder_deinit(struct tree_builder *builder);
