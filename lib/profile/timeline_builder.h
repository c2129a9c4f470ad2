/*
 * Makes a timeline, in bounded memory, from samples or from the cells of other timelines.
 *
 * Times here are as timeline_position() gives them, and below TIMELINE_TIME_LIMIT_NS. When the
 * cells grow too many, the idlest threads are first made one, if there are more than can be listed.
 * Then the slice doubles, up to 160 ms; then the cells lose their threads; and then it doubles on.
 */
#pragma once

#include "base/error.h"
#include "profile/cell_grid.h"
#include "profile/timeline.h"

struct timeline_limits {
    uint32_t slices, beats;
    size_t cells; /* half as many if the weights are uneven, as those take more digits */
    size_t activity;
};

#define TIMELINE_LIMITS                                                                            \
    ((struct timeline_limits){TIMELINE_MOST_SLICES, TIMELINE_MOST_BEATS, 4 * MIB, 2 * MIB})

/* Whose weight it is. */
struct timeline_owner {
    uint32_t stack;
    const struct timeline_thread *thread; /* NULL for any, which makes all cells lose theirs */
    uint64_t serial;                      /* tells apart threads with neither a name nor a tid */
};

struct timeline_builder *timeline_builder_create(struct timeline_limits limits);
void timeline_builder_destroy(struct timeline_builder *builder);

/*
 * Relates the two clocks. Call it before adding anything, and whenever they shift; the earliest
 * moment counts. False if one moment has a date and another has none.
 */
MUST_CHECK bool timeline_builder_set_clock(struct timeline_builder *builder,
                                           struct timeline_moment moment);
/* Adds to the cells and to the activity. False if the sum of all weights outgrows 64 bits. */
MUST_CHECK bool timeline_builder_add_sample(struct timeline_builder *builder,
                                            struct timeline_owner owner, struct spread spread);

/* Makes room for another timeline, whose cells and activity follow. Only its scalars are read. */
void timeline_builder_join(struct timeline_builder *builder, const struct timeline *other);
/* Gives a thread its place in the order of appearance. */
void timeline_builder_meet(struct timeline_builder *builder, struct timeline_owner owner);
/* These fail as timeline_builder_add_sample() does. */
MUST_CHECK bool timeline_builder_add_cell(struct timeline_builder *builder,
                                          struct timeline_owner owner, struct spread spread);
MUST_CHECK bool timeline_builder_add_activity(struct timeline_builder *builder,
                                              struct timeline_owner owner, struct spread spread);
/* Says what one sample weighs. Unless that is always the same, the weights are uneven. */
void timeline_builder_weigh(struct timeline_builder *builder, uint64_t sample_weight);

/* NULL if no weight was added. The builder can then only be destroyed. */
struct timeline *timeline_builder_finish(struct timeline_builder *builder);
