/*
 * The call tree. Nodes live in one array and refer to each other by index. The root is node 0, so 0
 * also means "none", and a parent always comes before its children. Nothing here recurses.
 *
 * A node's name is any id but TREE_OWN_TIME. Only tree_finish() needs it to be one in `names`.
 */
#pragma once

#include "profile/stacks.h"

#define TREE_ROOT 0
/* The name of a node that stands for its parent's own time, in an ordered tree. */
#define TREE_OWN_TIME UINT32_MAX
#define TREE_NODE_LIMIT 25000000

struct tree_node {
    uint32_t name, parent, first_child, next_sibling;
};

struct tree {
    struct interner names;
    ARRAY(struct tree_node) nodes;
    /* By node: its own weight while the tree is built, and afterwards its total. */
    ARRAY(weight_t) totals, old_totals;
    bool ordered;            /* only neighbouring stacks merge, and children keep their order */
    bool overfull;           /* stacks were left out, for TREE_NODE_LIMIT */
    bool has_unlinked_nodes; /* which are in `nodes`, but which no walk comes to */

    struct table later_children; /* by parent and name, where there are more than a few */
    ARRAY(uint32_t) path;        /* the nodes of the last stack */
    uint32_t *sorted_names;
    uint32_t sorted_name_count;
};

void tree_init(struct tree *tree, bool ordered);
void tree_deinit(struct tree *tree);

/*
 * The first `shared` frames are known to be those of the stack added before; 0 is always right.
 * Returns the node that was given the weight.
 */
uint32_t tree_add(struct tree *tree, struct stack stack, size_t shared, weight_t weight,
                  weight_t old_weight);
/* The node of that name under `parent`. If there is none, it is added, with no weight. */
uint32_t tree_find_or_add(struct tree *tree, uint32_t parent, uint32_t name);
/* In an ordered tree: a new gap under the root, with only an old weight. Nothing joins it. */
uint32_t tree_add_gap(struct tree *tree, weight_t old_weight);
/* Takes over the nodes of `other`, which must use the name ids of `tree`, and empties it. */
void tree_replace_nodes(struct tree *tree, struct tree *other);

/* One of these three ends the building. This one only sums the weights upward. */
void tree_sum(struct tree *tree);
/* This also puts children in the order of their names, or in an ordered tree as they came. */
void tree_finish(struct tree *tree);
/* And this puts the heaviest first; equals stay as they came. */
void tree_finish_by_weight(struct tree *tree);

/* All ids in `names`, in bytewise order. The tree keeps them until it has more names. */
const uint32_t *tree_sorted_names(struct tree *tree);

static inline weight_t tree_old_total(const struct tree *tree, uint32_t node)
{
    return node < tree->old_totals.count ? tree->old_totals.items[node] : 0;
}

/* What is left of a node's total without its children's. */
weight_t tree_self(const struct tree *tree, uint32_t node);
weight_t tree_old_self(const struct tree *tree, uint32_t node);

typedef ARRAY(uint32_t) tree_nodes;

/* Replaces `path` with the nodes from below the root down to `node`. */
void tree_path_to(const struct tree *tree, uint32_t node, tree_nodes *path);

/* A position in a walk that takes each node before its children. Zeroed is at the root. */
struct tree_walk {
    uint32_t node;
    uint32_t depth;
};

/* Moves on, into the node's children if `descend`. False at the end. */
static inline bool tree_walk_next(const struct tree *tree, struct tree_walk *walk, bool descend)
{
    const struct tree_node *nodes = tree->nodes.items;
    if (descend && nodes[walk->node].first_child) {
        walk->node = nodes[walk->node].first_child;
        walk->depth++;
        return true;
    }
    while (walk->node != TREE_ROOT && !nodes[walk->node].next_sibling) {
        walk->node = nodes[walk->node].parent;
        walk->depth--;
    }
    walk->node = nodes[walk->node].next_sibling;
    return walk->node != TREE_ROOT;
}

#define tree_each_child(child, tree, parent)                                                       \
    for (uint32_t child = (tree)->nodes.items[parent].first_child; child;                          \
         child = (tree)->nodes.items[child].next_sibling)
