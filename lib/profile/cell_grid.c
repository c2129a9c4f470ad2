#include "profile/cell_grid.h"

enum {
    RECENT_BITS = 17
};

/* Counted from time 0. */
static uint64_t slice_of(const struct cell_grid *grid, const struct cell *cell)
{
    return grid->first_slice + ((cell_slice(cell) - grid->first_slice) & CELL_SLICE_MASK);
}

void cell_grid_coarsen(struct cell_grid *grid, uint64_t slice_ns)
{
    unsigned doublings = 0;
    for (; grid->slice_ns < slice_ns; grid->slice_ns *= 2)
        doublings++;
    if (!doublings || !grid->slices)
        return;
    array_each (cell, &grid->cells)
        cell->key =
            cell_key(cell_stack(cell), cell_thread(cell), slice_of(grid, cell) >> doublings);
    uint64_t last = (grid->first_slice + grid->slices - 1) >> doublings;
    grid->first_slice >>= doublings;
    grid->slices = last - grid->first_slice + 1;
}

void cell_grid_cover(struct cell_grid *grid, uint64_t first_ns, uint64_t last_ns)
{
    if (grid->slices) {
        uint64_t old_first_ns = grid->first_slice * grid->slice_ns;
        uint64_t old_last_ns = old_first_ns + grid->slices * grid->slice_ns - 1;
        if (first_ns >= old_first_ns && last_ns <= old_last_ns)
            return;
        first_ns = first_ns < old_first_ns ? first_ns : old_first_ns;
        last_ns = last_ns > old_last_ns ? last_ns : old_last_ns;
    }
    uint64_t slice_ns = grid->slice_ns;
    while (last_ns / slice_ns - first_ns / slice_ns >= grid->most_slices)
        slice_ns *= 2;
    cell_grid_coarsen(grid, slice_ns);
    grid->first_slice = first_ns / slice_ns;
    grid->slices = last_ns / slice_ns - grid->first_slice + 1;
}

/* Samples come nearly in order of time, so only recent cells are searched for the same key. */
static void add_cell(struct cell_grid *grid, struct cell cell)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint32_t *at = &grid->recent[cell.key * golden_ratio >> (64 - RECENT_BITS)];
    if (*at < grid->cells.count && grid->cells.items[*at].key == cell.key) {
        grid->cells.items[*at].weight += cell.weight;
    } else if (cell.weight) {
        *at = (uint32_t)grid->cells.count;
        array_push(&grid->cells, cell);
    }
}

/* Rounding this, and not each slice's share, gives the same sums whenever the slices double. */
static uint64_t weight_before(struct spread spread, uint64_t time_ns)
{
    uint64_t passed_ns = time_ns - spread.start_ns;
    if (spread.weight == spread.length_ns)
        return passed_ns;
    return (uint64_t)((unsigned __int128)spread.weight * passed_ns / spread.length_ns);
}

void cell_grid_add(struct cell_grid *grid, uint32_t stack, uint32_t thread, struct spread spread)
{
    if (!grid->recent)
        grid->recent = memory_zeroed((size_t)1 << RECENT_BITS, sizeof *grid->recent);
    uint64_t last_ns = spread.start_ns + (spread.length_ns ? spread.length_ns - 1 : 0);
    cell_grid_cover(grid, spread.start_ns, last_ns);

    uint64_t slice = spread.start_ns / grid->slice_ns;
    uint64_t given = 0;
    for (; spread.length_ns && (slice + 1) * grid->slice_ns <= last_ns; slice++) {
        uint64_t due = weight_before(spread, (slice + 1) * grid->slice_ns);
        add_cell(grid, (struct cell){cell_key(stack, thread, slice), due - given});
        given = due;
    }
    add_cell(grid, (struct cell){cell_key(stack, thread, slice), spread.weight - given});
}

void cell_grid_merge(struct cell_grid *grid)
{
    cells_merge(&grid->cells);
    grid->merged_count = grid->cells.count;
}

void cell_grid_move_threads(struct cell_grid *grid, const uint32_t *new_threads)
{
    array_each (cell, &grid->cells)
        cell->key = cell_key(cell_stack(cell), new_threads ? new_threads[cell_thread(cell)] : 0,
                             cell_slice(cell));
}

cell_array cell_grid_take(struct cell_grid *grid)
{
    array_each (cell, &grid->cells)
        cell->key =
            cell_key(cell_stack(cell), cell_thread(cell), slice_of(grid, cell) - grid->first_slice);
    cell_array cells = grid->cells;
    grid->cells = (cell_array){0};
    cells_merge(&cells);
    return cells;
}

void cell_grid_deinit(struct cell_grid *grid)
{
    array_deinit(&grid->cells);
    free(grid->recent);
    grid->recent = NULL;
}
