/*
 * A profile from V8's sampler: a tree of calls, and for each sample its node and its time.
 *
 *     {"nodes": [{"id": 2, "callFrame": {"functionName": "knead", "url": "file:///oven.js", ...
 *      "startTime": 8120000, "samples": [2, 2, 3], "timeDeltas": [1054, 1071, 1060]}
 *
 * V8 samples by the wall clock. So cpu-clock is what it did not find idle, and wall-clock is all.
 */
#pragma once

#include "base/table.h"
#include "import/json.h"

struct v8_line_hits {
    struct frame *frame;
    int32_t hits; /* that no sample has been given yet */
};

struct v8_node {
    struct frame *frame; /* NULL for the root, and until the node is described */
    int32_t parent;      /* its id, or -1 */
    int32_t hits;
    bool is_described, is_idle;
    size_t next_line, end_line; /* its part of the profile's `lines` */
};

struct v8_sample {
    double time_us; /* from the start */
    int32_t node, line;
};

/* Set the first group and zero the rest. */
struct v8_profile {
    struct import_parser *parser;
    double start_us, end_us; /* the end is 0 if unknown */
    struct sample thread;    /* only its name and ids */

    struct table nodes; /* by id */
    ARRAY(int32_t) ids; /* in the order of their descriptions */
    ARRAY(struct v8_line_hits) lines;
    ARRAY(struct v8_sample) samples;
};

/* What the profiles of an input add up to. Zeroed is none. */
struct v8_totals {
    uint64_t samples, idle_samples;
    double weight;
};

/* Each takes JSON arrays, and may be called again with more. `lines` may be null. */
void v8_profile_add_nodes(struct v8_profile *profile, struct json nodes);
void v8_profile_add_samples(struct v8_profile *profile, struct json nodes, struct json deltas,
                            struct json lines);
/* Gives its samples to the parser's sink. */
void v8_profile_emit(struct v8_profile *profile, bool keeps_idle, struct v8_totals *totals);
void v8_profile_deinit(struct v8_profile *profile);
