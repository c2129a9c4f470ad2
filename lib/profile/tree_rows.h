/*
 * What a tree forgets of the stacks that went into it: on which source lines each one was, and when
 * it ran. A row is one such stack, tied to the node that has its weight as its own.
 *
 * Only input with lines or a timeline has rows. Zeroed is empty.
 */
#pragma once

#include "profile/timeline.h"
#include "profile/tree.h"
#include "profile/tree_places.h"

/* A place for each named node, from below the root down to a row's node. */
struct tree_route {
    const uint32_t *places;
    size_t count;
};

struct tree_row {
    weight_t weight;
    uint32_t node;
    uint32_t route;    /* its id in `routes` */
    uint32_t position; /* of the node in a walk of the tree, once the rows are finished */
    uint32_t number;   /* its index before they were */
};

struct tree_rows {
    ARRAY(struct tree_row) all;
    struct tree_places places;
    struct interner routes;
    struct timeline *timeline; /* borrowed, or NULL; a cell's stack is an index in `all` */
};

/* A route that is too short for the node has no place for the rest. */
void tree_rows_add(struct tree_rows *rows, uint32_t node, struct tree_route route, weight_t weight);

/*
 * Fits the rows to a finished tree, which may have been pruned. They are sorted by position and
 * route; equal ones become one, and those of no weight go. Their cells follow them. Only the places
 * still in use stay, and if there are any, every route has its full length. The result does not
 * depend on the order in which rows were added.
 */
void tree_rows_finish(struct tree_rows *rows, const struct tree *tree);
void tree_rows_deinit(struct tree_rows *rows);

static inline struct tree_route tree_rows_route(const struct tree_rows *rows,
                                                const struct tree_row *row)
{
    struct str bytes = interner_text(&rows->routes, row->route);
    return (struct tree_route){(const void *)bytes.ptr, bytes.len / sizeof(uint32_t)};
}

/* How many places the two begin with in common. */
static inline size_t tree_routes_shared(struct tree_route a, struct tree_route b)
{
    size_t shared = 0;
    while (shared < a.count && shared < b.count && a.places[shared] == b.places[shared])
        shared++;
    return shared;
}
