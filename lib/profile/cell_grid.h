/*
 * Collects cells over a stretch of time that is not known beforehand. Times may come in any order.
 *
 * Slices are counted from time 0, and double in length whenever the stretch would take too many. A
 * cell has only the low bits of that count, which are enough within the stretch. Cells are
 * appended, so a key may recur until they are merged.
 */
#pragma once

#include "profile/cells.h"

#include <stdbool.h>

/* The caller sets `slice_ns` and `most_slices`, and zeroes the rest. */
struct cell_grid {
    uint64_t slice_ns;
    uint32_t most_slices; /* from 2 to what a cell can tell apart */

    uint64_t first_slice, slices; /* the stretch */
    cell_array cells;
    size_t merged_count; /* how many there were after the latest merge */
    uint32_t *recent;    /* by the hash of a key: where in `cells` it may be */
};

/* A weight that is spread evenly over a stretch of time. A length of 0 makes it a point. */
struct spread {
    uint64_t start_ns, length_ns;
    uint64_t weight;
};

void cell_grid_add(struct cell_grid *grid, uint32_t stack, uint32_t thread, struct spread spread);
/* Makes the stretch include these two times. */
void cell_grid_cover(struct cell_grid *grid, uint64_t first_ns, uint64_t last_ns);
/* Doubles the slice until it is at least this long. */
void cell_grid_coarsen(struct cell_grid *grid, uint64_t slice_ns);
void cell_grid_merge(struct cell_grid *grid);
/* Gives each cell the thread `new_threads[thread]`; or 0, if that is NULL. */
void cell_grid_move_threads(struct cell_grid *grid, const uint32_t *new_threads);
/* Hands over the cells, merged, and with slices counted from the start of the stretch. */
cell_array cell_grid_take(struct cell_grid *grid);
void cell_grid_deinit(struct cell_grid *grid);
