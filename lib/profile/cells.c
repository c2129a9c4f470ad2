#include "profile/cells.h"

#include <stdbool.h>

enum {
    KEY_BITS = 64,
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
    WORTH_A_PASS = 48, /* fewer cells are sorted by insertion */
};

/* Moves one cell, and shifts those in between. */
static void move_cell(struct cell *from, struct cell *to)
{
    struct cell moved = *from;
    for (; from > to; from--)
        from[0] = from[-1];
    for (; from < to; from++)
        from[0] = from[1];
    *to = moved;
}

static void sort_by_insertion(struct cell *cells, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct cell moved = cells[i];
        size_t at = i;
        for (; at > 0 && cells[at - 1].key > moved.key; at--)
            cells[at] = cells[at - 1];
        cells[at] = moved;
    }
}

/* The bits in which keys differ; none if they are in order already. */
static uint64_t bits_to_sort(const struct cell *cells, size_t count)
{
    uint64_t differing = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        differing |= cells[i - 1].key ^ cells[i].key;
        is_sorted &= cells[i - 1].key <= cells[i].key;
    }
    return is_sorted ? 0 : differing;
}

/* Groups the cells by the digit at `shift`, and says where each group ends. */
static void group_by_digit(struct cell *cells, size_t count, int shift, size_t ends[DIGITS])
{
    size_t next[DIGITS];
    memset(ends, 0, DIGITS * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[cells[i].key >> shift & (DIGITS - 1)]++;
    for (size_t digit = 0, sum = 0; digit < DIGITS; digit++) {
        next[digit] = sum;
        ends[digit] = sum += ends[digit];
    }
    for (size_t digit = 0; digit < DIGITS; digit++) {
        while (next[digit] < ends[digit]) {
            struct cell *here = &cells[next[digit]];
            struct cell *home = &cells[next[here->key >> shift & (DIGITS - 1)]++];
            struct cell displaced = *home;
            *home = *here;
            *here = displaced;
        }
    }
}

/* A radix sort in place, as qsort() takes a second copy. It recurses once for each digit. */
static void sort_cells(struct cell *cells, size_t count) /* NOLINT(misc-no-recursion) */
{
    if (count < WORTH_A_PASS) {
        sort_by_insertion(cells, count);
        return;
    }
    uint64_t bits = bits_to_sort(cells, count);
    if (!bits)
        return;
    int width = KEY_BITS - __builtin_clzll(bits);
    size_t ends[DIGITS];
    group_by_digit(cells, count, width > DIGIT_BITS ? width - DIGIT_BITS : 0, ends);
    for (size_t digit = 0, start = 0; digit < DIGITS; start = ends[digit++])
        sort_cells(cells + start, ends[digit] - start);
}

void cells_merge(cell_array *cells)
{
    sort_cells(cells->items, cells->count);
    size_t kept = 0;
    array_each (cell, cells) {
        if (kept && cells->items[kept - 1].key == cell->key)
            cells->items[kept - 1].weight += cell->weight;
        else
            cells->items[kept++] = *cell;
    }
    cells->count = kept;
}

struct cell_range cells_between(const cell_array *cells, uint64_t first, uint64_t last)
{
    size_t start = first ? array_upper_bound(cells, first - 1) : 0;
    size_t count = array_upper_bound(cells, last) - start;
    return (struct cell_range){count ? cells->items + start : NULL, count};
}

void cells_swap_key_halves(cell_array *cells)
{
    array_each (cell, cells)
        cell->key = cell->key << CELL_STACK_SHIFT | cell->key >> CELL_STACK_SHIFT;
}

static struct cell *end_of_slice(struct cell *cell, const struct cell *end)
{
    const struct cell *first = cell;
    while (cell < end && cell_thread(cell) == cell_thread(first) &&
           cell_slice(cell) == cell_slice(first))
        cell++;
    return cell;
}

/* [first, seam) and [seam, end) are in order of stacks. False if they have none in common. */
static bool join_slices(struct cell *first, struct cell *seam, struct cell *end)
{
    struct cell *before = seam, *after = end;
    while (before > first && after > seam) {
        int order = THREE_WAY(cell_stack(before - 1), cell_stack(after - 1));
        before -= order >= 0;
        after -= order <= 0;
        if (order == 0) {
            move_cell(before, seam - 1);
            move_cell(after, seam);
            return true;
        }
    }
    return false;
}

void cells_sort_by_time(cell_array *cells)
{
    if (!cells->count)
        return;
    cells_swap_key_halves(cells);
    sort_cells(cells->items, cells->count);
    cells_swap_key_halves(cells);

    struct cell *first = cells->items, *end = first + cells->count;
    for (struct cell *seam = end_of_slice(first, end); seam < end;) {
        struct cell *next = end_of_slice(seam, end);
        bool joined = cell_thread(first) == cell_thread(seam) && join_slices(first, seam, next);
        /* A cell that was joined stays first, but may be last too if it is alone. */
        first = seam + (joined && next - seam > 1);
        seam = next;
    }
}
