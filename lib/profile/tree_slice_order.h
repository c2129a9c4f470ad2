/*
 * The order in which a chart shows the stacks of one slice. The true one is not known, so this is
 * the one that breaks the fewest frames: the slice starts with the stack most like the one before
 * it, and ends with the one most like any of the next slice.
 */
#pragma once

#include "profile/tree_rows.h"

/* A stack's weight in a slice. */
struct slice_part {
    uint64_t weight;
    uint32_t row;
    int32_t rank;
};

typedef ARRAY(struct slice_part) slice_parts;

/* The stacks: finished rows of a tree in which equal paths are one node. */
struct slice_stacks {
    const struct tree *tree;
    const struct tree_rows *rows;
    const uint32_t *depths; /* by node */
};

/* How many frames two nodes' paths begin with in common. */
uint32_t slice_shared_frames(const struct slice_stacks *stacks, uint32_t a, uint32_t b);
/*
 * `parts` and `next` come in order of rows. `before` is the node of the stack that the slice
 * follows with no gap, or TREE_ROOT.
 */
void slice_order(const struct slice_stacks *stacks, slice_parts *parts, uint32_t before,
                 const slice_parts *next);
