/* Feeds folded lines to a tree, reshaping each stack on the way. */
#pragma once

#include "folded/reader.h"
#include "tree/tree.h"

/* Set the first group and zero the rest. */
struct tree_builder {
    struct tree *tree;
    bool reverse;     /* leaves become roots */
    bool mark_wakers; /* frames after one named -- get _[w] */
    /* Keep only stacks through one of these functions, from the innermost of them on. */
    const char *const *bases;
    size_t base_count;

    ARRAY(uint32_t) names;
};

/* For folded_options.take, with the builder as its context and the tree's names. */
void tree_builder_take(void *context, const struct folded_line *line);
void tree_builder_deinit(struct tree_builder *builder);
