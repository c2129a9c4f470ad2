#include "profile/tree_slice_order.h"

#include <sys/param.h>

uint32_t slice_shared_frames(const struct slice_stacks *stacks, uint32_t a, uint32_t b)
{
    const struct tree_node *nodes = stacks->tree->nodes.items;
    /* A parent comes before its children, so the later of two is not the other's caller. */
    while (a != b) {
        if (a > b)
            a = nodes[a].parent;
        else
            b = nodes[b].parent;
    }
    return stacks->depths[a];
}

static uint32_t node_of(const struct slice_stacks *stacks, const struct slice_part *part)
{
    return stacks->rows->all.items[part->row].node;
}

/* Twice the frames in common, and one more if the stacks are the same. */
static int32_t likeness(const struct slice_stacks *stacks, const struct slice_part *part,
                        uint32_t node)
{
    uint32_t own = node_of(stacks, part);
    return (int32_t)(2 * slice_shared_frames(stacks, own, node) + (own == node));
}

/* Rows are in the order of the tree, so the likest of `next` is a neighbour of `*at`. */
static int32_t likeness_to_any(const struct slice_stacks *stacks, const struct slice_part *part,
                               const slice_parts *next, size_t *at)
{
    while (*at < next->count && next->items[*at].row < part->row)
        ++*at;
    int32_t to_left = *at ? likeness(stacks, part, node_of(stacks, &next->items[*at - 1])) : 0;
    int32_t to_right =
        *at < next->count ? likeness(stacks, part, node_of(stacks, &next->items[*at])) : 0;
    return MAX(to_left, to_right);
}

/* After a gap any will do, so it is one that the end of the slice has no use for. */
static struct slice_part *choose_first(const struct slice_stacks *stacks, slice_parts *parts,
                                       uint32_t before)
{
    struct slice_part *first = parts->items;
    int32_t best = -1;
    array_each (part, parts) {
        int32_t to_before = likeness(stacks, part, before);
        if (to_before > best || (to_before == best && part->rank < first->rank)) {
            best = to_before;
            first = part;
        }
    }
    return first;
}

/* Of equals, the one least like the first, so that no caller has to be left and come back to. */
static struct slice_part *choose_last(const struct slice_stacks *stacks, slice_parts *parts,
                                      const struct slice_part *first)
{
    struct slice_part *last = first == parts->items ? parts->items + 1 : parts->items;
    uint32_t first_node = node_of(stacks, first);
    array_each (part, parts) {
        if (part == first || part->rank < last->rank)
            continue;
        if (part->rank > last->rank ||
            likeness(stacks, part, first_node) <= likeness(stacks, last, first_node))
            last = part;
    }
    return last;
}

static int by_rank(const void *left, const void *right)
{
    const struct slice_part *a = left, *b = right;
    return a->rank != b->rank ? THREE_WAY(a->rank, b->rank) : THREE_WAY(a->row, b->row);
}

void slice_order(const struct slice_stacks *stacks, slice_parts *parts, uint32_t before,
                 const slice_parts *next)
{
    if (parts->count < 2)
        return;
    /* Until the ends are chosen, a rank says how well the part would lead into the next slice. */
    size_t at = 0;
    array_each (part, parts)
        part->rank = likeness_to_any(stacks, part, next, &at);
    const struct slice_part *first = choose_first(stacks, parts, before);
    uint32_t first_node = node_of(stacks, first);
    uint32_t last_node = node_of(stacks, choose_last(stacks, parts, first));

    /* Each part stands as near to one of the ends as it is like it. */
    array_each (part, parts) {
        int32_t to_first = likeness(stacks, part, first_node);
        int32_t to_last = likeness(stacks, part, last_node);
        part->rank = to_last > to_first ? to_last : -to_first;
    }
    array_sort(parts, by_rank);
}
