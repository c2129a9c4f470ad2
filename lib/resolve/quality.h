/* How whole and how well named the stacks are, and what is to blame if not. */
#pragma once

#include "resolve/queue.h"
#include "resolve/shortfalls.h"
#include "resolve/sites.h"
#include "samples/comments.h"

/* Set the first three and zero the rest. */
struct quality {
    const struct search *search;
    struct places *places;
    struct shortfalls *shortfalls;
    struct stream_totals totals;
};

/* Of one sample, for one cause. */
struct unnamed_frames {
    const char *cause;
    const struct object *object; /* may be NULL */
    uint64_t count;
};

/* For one frame at a site with no name. It changes nothing. */
struct unnamed_frames quality_explain_site(const struct quality *quality,
                                           const struct queued *sample,
                                           const struct location *location,
                                           const struct site *site);
/* All the frames of a sample, of which those that are not among `unnamed` have names. */
void quality_count_frames(struct quality *quality, uint64_t frames,
                          const struct unnamed_frames *unnamed, size_t unnamed_count);
/* So many frames at that site, as named or not. `sample` is as for cause_of_no_name(). */
void quality_count_names(struct quality *quality, const struct queued *sample,
                         const struct location *location, const struct site *site, uint64_t count);
void quality_count_stack(struct quality *quality, const struct queued *sample);
/* In place of that, for a stack that is cut at this location. */
void quality_count_too_deep(struct quality *quality, const struct location *location);

/* Appends "997 samples, 0 lost, 100.0% whole stacks, 99.9% named frames". */
void quality_add_summary(struct buffer *out, const struct stream_totals *totals);
