/* From a queued sample to the one that a sink takes. Any thread may call these. */
#pragma once

#include "base/input.h"
#include "resolve/options.h"
#include "resolve/queue.h"

/* All but its frames, its target and its trace. It points into `queued`. */
struct sample queued_to_sample(const struct queued *queued, const struct resolver_options *options);

/* No stack may be so deep that the filters refuse it, or be counted whole where a file cuts it. */
static inline bool sample_has_room(const struct resolver_options *options, size_t locations,
                                   size_t frames, size_t text_size)
{
    enum {
        DEEPEST_RECORDED = 8170, /* what fits in a record of perf.data */
        ADDED_ROOTS = 16,        /* by the filters, for the command, the thread and the like */
        FRAME_LINE_REST = 64     /* a frame's address and offset, with room for the heading */
    };
    return (!options->tap || locations <= DEEPEST_RECORDED) &&
           frames <= SAMPLE_DEPTH_LIMIT - ADDED_ROOTS &&
           text_size + frames * FRAME_LINE_REST < INPUT_UNIT_LIMIT;
}

/* For a recording, a JIT's frames are not named in their turn. See jit_hits.h. */
static inline bool location_is_tallied(const struct resolver_options *options,
                                       const struct location *location)
{
    return options->name_tap && location_is_in(location, OBJECT_JIT);
}
