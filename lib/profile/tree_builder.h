/* Feeds folded stacks to a tree, reshaping each stack on the way. */
#pragma once

#include "profile/stack_sink.h"
#include "profile/tree.h"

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

struct stack_sink tree_builder_sink(struct tree_builder *builder);
void tree_builder_deinit(struct tree_builder *builder);
