/* A cell is the weight of one stack, in one thread, in one slice of time. */
#pragma once

#include "base/array.h"

enum {
    CELL_SLICE_BITS = 18,
    CELL_THREAD_BITS = 14,
    CELL_STACK_SHIFT = CELL_THREAD_BITS + CELL_SLICE_BITS,
    CELL_SLICE_MASK = (1 << CELL_SLICE_BITS) - 1,
    CELL_THREAD_MASK = (1 << CELL_THREAD_BITS) - 1,
};

struct cell {
    uint64_t key; /* orders cells by stack, then thread, then slice */
    uint64_t weight;
};

typedef ARRAY(struct cell) cell_array;

/* Some neighbours in such an array. */
struct cell_range {
    const struct cell *items;
    size_t count;
};

/* Only the low bits of `slice` are kept. */
static inline uint64_t cell_key(uint32_t stack, uint32_t thread, uint64_t slice)
{
    return (uint64_t)stack << CELL_STACK_SHIFT | (uint64_t)thread << CELL_SLICE_BITS |
           (slice & CELL_SLICE_MASK);
}

static inline uint32_t cell_stack(const struct cell *cell)
{
    return (uint32_t)(cell->key >> CELL_STACK_SHIFT);
}

static inline uint32_t cell_thread(const struct cell *cell)
{
    return (uint32_t)(cell->key >> CELL_SLICE_BITS & CELL_THREAD_MASK);
}

static inline uint32_t cell_slice(const struct cell *cell)
{
    return (uint32_t)(cell->key & CELL_SLICE_MASK);
}

/* Sorts by key, and makes one cell of those whose keys are equal. It needs no more memory. */
void cells_merge(cell_array *cells);
/* Of merged cells, those with a key from `first` to `last`. */
struct cell_range cells_between(const cell_array *cells, uint64_t first, uint64_t last);
/* Exchanges each key's stack with its thread and slice, so that they sort by time; or back. */
void cells_swap_key_halves(cell_array *cells);
/*
 * Reorders merged cells by thread, then slice, then stack; but a stack that goes on from one slice
 * to the next is put last in the one and first in the other, so that it makes one stretch.
 */
void cells_sort_by_time(cell_array *cells);
