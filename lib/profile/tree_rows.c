#include "profile/tree_rows.h"

#include "profile/tree_prune.h"

#include <sys/param.h>

static uint32_t intern_route(struct interner *routes, struct tree_route route)
{
    return intern(routes, (struct str){(const char *)route.places, route.count * sizeof(uint32_t)});
}

void tree_rows_add(struct tree_rows *rows, uint32_t node, struct tree_route route, weight_t weight)
{
    array_push(&rows->all, (struct tree_row){weight, node, intern_route(&rows->routes, route)});
}

/* What a walk finds out about a node. Both are 0 for the root and for a node that is not met. */
struct visit {
    uint32_t position;
    uint32_t frames; /* the named nodes on the way to it, itself included */
};

static struct visit *visit_nodes(const struct tree *tree)
{
    struct visit *visits = memory_zeroed(tree->nodes.count, sizeof *visits);
    struct tree_walk walk = {0};
    for (uint32_t position = 1; tree_walk_next(tree, &walk, true); position++) {
        bool is_named = tree->nodes.items[walk.node].name != TREE_OWN_TIME;
        visits[walk.node] = (struct visit){position, walk.depth - !is_named};
    }
    return visits;
}

/* A node that is no longer in the tree has left its weight to its parent. */
static void move_to_remaining_nodes(struct tree_rows *rows, const struct tree *tree,
                                    const struct visit *visits)
{
    uint32_t number = 0;
    array_each (row, &rows->all) {
        while (row->node != TREE_ROOT && !visits[row->node].position)
            row->node = tree->nodes.items[row->node].parent;
        row->position = visits[row->node].position;
        row->number = number++;
    }
}

/* A frame that stands for merged ones is on no line. */
static struct tree_route remaining_route(const struct tree_rows *rows, const struct tree_row *row,
                                         const struct tree *tree, const struct visit *visits)
{
    struct tree_route route = tree_rows_route(rows, row);
    size_t frames = visits[row->node].frames - tree_is_merged(tree, row->node);
    route.count = row->weight ? MIN(route.count, frames) : 0;
    return route;
}

static void renumber_places(struct tree_rows *rows, const struct tree *tree,
                            const struct visit *visits)
{
    uint32_t *numbers = memory_zeroed(rows->places.all.count + 1, sizeof *numbers);
    array_each (row, &rows->all) {
        struct tree_route route = remaining_route(rows, row, tree, visits);
        for (size_t i = 0; i < route.count; i++)
            numbers[route.places[i]] = route.places[i];
    }
    tree_places_keep(&rows->places, numbers);

    struct interner routes = {0};
    ARRAY(uint32_t) places = {0};
    array_each (row, &rows->all) {
        struct tree_route route = remaining_route(rows, row, tree, visits);
        size_t count = rows->places.all.count ? visits[row->node].frames : 0;
        array_reserve(&places, count);
        for (size_t i = 0; i < count; i++)
            places.items[i] = i < route.count ? numbers[route.places[i]] : TREE_NO_PLACE;
        row->route = intern_route(&routes, (struct tree_route){places.items, count});
    }
    interner_deinit(&rows->routes);
    rows->routes = routes;
    array_deinit(&places);
    free(numbers);
}

static int by_position_and_route(const void *left, const void *right, void *rows)
{
    const struct tree_row *a = left, *b = right;
    if (a->position != b->position || a->route == b->route)
        return THREE_WAY(a->position, b->position);
    /* The routes to one node are of one length. */
    struct tree_route route_a = tree_rows_route(rows, a), route_b = tree_rows_route(rows, b);
    size_t shared = tree_routes_shared(route_a, route_b);
    return THREE_WAY(route_a.places[shared], route_b.places[shared]);
}

static void join_equal_rows(struct tree_rows *rows)
{
    uint32_t *new_indexes = memory_zeroed(rows->all.count, sizeof *new_indexes);
    uint32_t count = 0;
    array_each (row, &rows->all) {
        struct tree_row *last = count ? &rows->all.items[count - 1] : NULL;
        if (last && last->node == row->node && last->route == row->route)
            last->weight += row->weight;
        else if (row->weight)
            rows->all.items[count++] = *row;
        new_indexes[row->number] = count - 1;
    }
    rows->all.count = count;
    if (rows->timeline)
        timeline_renumber(rows->timeline, new_indexes);
    free(new_indexes);
}

void tree_rows_finish(struct tree_rows *rows, const struct tree *tree)
{
    if (!rows->all.count)
        return;
    struct visit *visits = visit_nodes(tree);
    move_to_remaining_nodes(rows, tree, visits);
    renumber_places(rows, tree, visits);
    free(visits);
    qsort_r(rows->all.items, rows->all.count, sizeof(struct tree_row), by_position_and_route, rows);
    join_equal_rows(rows);
}

void tree_rows_deinit(struct tree_rows *rows)
{
    array_deinit(&rows->all);
    tree_places_deinit(&rows->places);
    interner_deinit(&rows->routes);
}
