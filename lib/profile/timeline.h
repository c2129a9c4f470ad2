/*
 * When, and in which thread, each stack of a profile had its weight.
 *
 * Time is cut into equal slices, and the cells of a stack add up to its weight exactly. Weights
 * here are whole numbers, not weight_t. A long run has long slices, and may have no room for the
 * thread of each cell; then its *activity* says how busy each thread was in each *beat*, which is
 * shorter. profile/timeline_builder.h makes one.
 */
#pragma once

#include "base/arena.h"
#include "profile/cells.h"

#define TIMELINE_SHORTEST_SLICE_NS (1250 * NS_PER_US)
#define TIMELINE_SHORTEST_BEAT_NS (20 * NS_PER_MS)
#define TIMELINE_TIME_LIMIT_NS (UINT64_C(1) << 62) /* as a date, in the year 2116 */
#define TIMELINE_OTHER_THREADS "other threads"

enum {
    TIMELINE_MOST_SLICES = 16384,
    TIMELINE_MOST_BEATS = 262144,
    TIMELINE_MOST_THREADS = 64,
};

struct timeline_moment {
    int64_t time_ns; /* on the samples' clock; a slice may start before that clock did */
    bool has_date;
    uint64_t date_ns; /* since 1970 */
};

struct timeline_thread {
    struct str name; /* empty if unknown */
    bool has_pid, has_tid;
    int32_t pid, tid;
};

struct timeline {
    struct timeline_moment start; /* of slice 0 and of beat 0 */
    uint64_t slice_ns;
    uint32_t slices;
    uint64_t step;  /* divides the weight of every cell, and of the activity */
    bool is_uneven; /* the samples had different weights */

    /* In order of first appearance. Each has weight in the cells or the activity. */
    ARRAY(struct timeline_thread) threads;
    bool by_thread;   /* a cell's thread is an index in `threads`; otherwise it is 0, for any */
    cell_array cells; /* merged; there is at least one, and none weighs 0 */

    uint64_t beat_ns;    /* 0 if no activity is needed, or if it does not add up to the cells */
    cell_array activity; /* merged; the stack is 0 and the slice is a beat */

    struct arena names;
};

void timeline_destroy(struct timeline *timeline);

/*
 * In order of thread, then slice. To walk all cells in order of time instead, give `cells` to
 * cells_sort_by_time(), after which this is of no use.
 */
struct cell_range timeline_cells_of(const struct timeline *timeline, uint32_t stack);
/* In order of beats, which cell_slice() gives. */
struct cell_range timeline_activity_of(const struct timeline *timeline, uint32_t thread);
/* Gives each stack the id `new_ids[id]`. Stacks that get the same one are merged. */
void timeline_renumber(struct timeline *timeline, const uint32_t *new_ids);

static inline uint64_t timeline_length_ns(const struct timeline *timeline)
{
    return timeline->slices * timeline->slice_ns;
}

/* Slices are aligned by the time of day if that is known, so that those of two runs fit. */
static inline uint64_t timeline_position(struct timeline_moment moment)
{
    return moment.has_date ? moment.date_ns : (uint64_t)moment.time_ns;
}
