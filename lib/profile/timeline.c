#include "profile/timeline.h"

void timeline_destroy(struct timeline *timeline)
{
    if (!timeline)
        return;
    array_deinit(&timeline->threads);
    array_deinit(&timeline->cells);
    array_deinit(&timeline->activity);
    arena_deinit(&timeline->names);
    free(timeline);
}

struct cell_range timeline_cells_of(const struct timeline *timeline, uint32_t stack)
{
    return cells_between(&timeline->cells, cell_key(stack, 0, 0),
                         cell_key(stack, CELL_THREAD_MASK, CELL_SLICE_MASK));
}

struct cell_range timeline_activity_of(const struct timeline *timeline, uint32_t thread)
{
    return cells_between(&timeline->activity, cell_key(0, thread, 0),
                         cell_key(0, thread, CELL_SLICE_MASK));
}

void timeline_renumber(struct timeline *timeline, const uint32_t *new_ids)
{
    array_each (cell, &timeline->cells)
        cell->key = cell_key(new_ids[cell_stack(cell)], cell_thread(cell), cell_slice(cell));
    cells_merge(&timeline->cells);
}
