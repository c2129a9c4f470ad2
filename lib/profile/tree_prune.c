#include "profile/tree_prune.h"

#include <sys/param.h>

static weight_t width_of(const struct tree *tree, uint32_t node)
{
    return MAX(tree->totals.items[node], tree_old_total(tree, node));
}

static int compare_weights(const void *a, const void *b)
{
    return THREE_WAY(*(const weight_t *)a, *(const weight_t *)b);
}

/* Frames this narrow must go. Those of equal width go together, so the input's order has no say. */
static size_t find_threshold(const struct tree *tree, size_t limit, weight_t *threshold)
{
    ARRAY(weight_t) all = {0};
    for (uint32_t node = 1; node < tree->nodes.count; node++)
        if (tree->nodes.items[node].name != TREE_OWN_TIME)
            array_push(&all, width_of(tree, node));
    size_t gone = all.count > limit ? all.count - limit : 0;
    if (gone) {
        array_sort(&all, compare_weights);
        *threshold = all.items[gone - 1];
        while (gone < all.count && all.items[gone] == *threshold)
            gone++;
    }
    array_deinit(&all);
    return gone;
}

static void merge_children(struct tree *tree, uint32_t parent, weight_t threshold,
                           uint32_t merged_name)
{
    uint32_t next = tree->nodes.items[parent].first_child;
    uint32_t last = 0;
    uint32_t merged = 0;
    tree->nodes.items[parent].first_child = 0;
    for (uint32_t child; (child = next);) {
        struct tree_node *nodes = tree->nodes.items;
        next = nodes[child].next_sibling;
        bool is_narrow = nodes[child].name != TREE_OWN_TIME && width_of(tree, child) <= threshold;
        if (is_narrow && merged && (!tree->ordered || merged == last)) {
            tree->totals.items[merged] += tree->totals.items[child];
            if (tree->old_totals.count)
                tree->old_totals.items[merged] += tree->old_totals.items[child];
            nodes[child].parent = merged;
            continue;
        }
        if (is_narrow) {
            nodes[merged = child].name = merged_name;
            nodes[child].first_child = 0;
        }
        *(last ? &nodes[last].next_sibling : &nodes[parent].first_child) = child;
        nodes[last = child].next_sibling = 0;
    }
}

size_t tree_merge_narrowest(struct tree *tree, size_t limit)
{
    weight_t threshold = 0;
    size_t gone = tree->nodes.count > limit ? find_threshold(tree, limit, &threshold) : 0;
    if (!gone)
        return 0;
    uint32_t merged_name = intern(&tree->names, STR(NAME_MERGED));
    tree->has_unlinked_nodes = true;
    struct tree_walk walk = {0};
    do
        merge_children(tree, walk.node, threshold, merged_name);
    while (tree_walk_next(tree, &walk, true));
    return gone;
}

bool tree_is_merged(const struct tree *tree, uint32_t node)
{
    uint32_t name = tree->nodes.items[node].name;
    return name != TREE_OWN_TIME && str_equal(interner_text(&tree->names, name), STR(NAME_MERGED));
}
