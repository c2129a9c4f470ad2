/* Places samples on a timeline, or finds out why they cannot all be placed. */
#pragma once

#include "profile/timeline_builder.h"
#include "samples/comments.h"

/* Zeroed is ready for use. */
struct sample_times {
    struct clock_reference clock; /* for comments_follow_clock(), or zeroed when an input ends */

    struct timeline_builder *builder; /* NULL before the first sample */
    struct clock_reference told;      /* the clock that it last heard of */
    bool are_intervals;
    const char *obstacle; /* NULL while there can be a timeline */
};

/* All samples are of one event. If `counted`, each weighs 1 and is a point, even a wait. */
void sample_times_add(struct sample_times *times, const struct sample *sample, uint32_t stack,
                      bool counted);
/* Forgets the samples so far, and releases everything. The clock stays. */
void sample_times_clear(struct sample_times *times);
/* NULL, after a notice, if there is no timeline. The caller destroys it. */
struct timeline *sample_times_finish(struct sample_times *times, const struct notices *notices);
