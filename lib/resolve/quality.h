/* How whole and how well named the stacks were, and which objects are to blame if not. */
#pragma once

#include "resolve/queued.h"
#include "resolve/sites.h"
#include "samples/comments.h"

struct blame {
    const struct object *object;
    uint64_t unnamed_frames;
    uint64_t truncated[WALK_ENDS]; /* stacks that ended in it, by cause */
};

/* Zeroed is empty. */
struct quality {
    struct stream_totals totals;
    ARRAY(struct blame) blames; /* by object index plus one; the first is for unmapped addresses */
    uint32_t stack_copy_size;   /* 0 if stacks were not unwound from copies */
    bool has_waits;
};

void quality_blame_unnamed(struct quality *quality, const struct object *object);
void quality_count_stack(struct quality *quality, const struct queued *sample);

/* Where more than 1% of stacks are truncated, or of frames unnamed: the causes and remedies. */
void quality_report(struct quality *quality, struct sites *sites, const struct notices *notices);
/* Appends "997 samples, 0 lost, 100.0% whole stacks, 99.9% named frames". */
void quality_add_summary(struct buffer *out, const struct stream_totals *totals);
void quality_deinit(struct quality *quality);
