/* How whole and how well named the stacks are, and what is to blame if not. */
#pragma once

#include "resolve/blame.h"
#include "resolve/queue.h"
#include "resolve/sites.h"
#include "samples/comments.h"

/* Set the first two and zero the rest. */
struct quality {
    const struct search *search;
    struct places *places;
    struct stream_totals totals;
    struct blame truncated, unnamed;
};

/* `sample` is as for cause_of_no_name(). */
void quality_count_unnamed(struct quality *quality, const struct queued *sample,
                           const struct location *location, uint64_t count);
void quality_count_stack(struct quality *quality, const struct queued *sample);
/* In place of that, for a stack that is cut at this location. */
void quality_count_too_deep(struct quality *quality, const struct location *location);

/* Where more than 1% of stacks are truncated, or of frames unnamed: the causes and remedies. */
void quality_report(struct quality *quality);
/* Appends "997 samples, 0 lost, 100.0% whole stacks, 99.9% named frames". */
void quality_add_summary(struct buffer *out, const struct stream_totals *totals);
void quality_deinit(struct quality *quality);
