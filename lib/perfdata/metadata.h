/* What a recording says about itself, from its attrs and features or from the records of a pipe. */
#pragma once

#include "base/clock.h"
#include "event/record.h"
#include "event/tracepoints.h"

struct listed_build_id {
    struct build_id id;
    char *path;
};

/* A string is NULL when the recording does not have it. Zeroed is empty. */
struct metadata {
    struct event_list events;
    struct tracepoints *tracepoints;
    char *hostname, *os_release, *version, *arch, *command, *boot_id;
    struct clock_reference clock;
    struct time_span sample_span; /* zero unless prec wrote and finished the file */
    bool has_argv;                /* the names of threads have their command lines */
    ARRAY(struct listed_build_id) build_ids;
};

/* Each returns false if its bytes are damaged. `ids` are u64s. */
MUST_CHECK bool metadata_add_event(struct metadata *metadata, struct str attr, struct str ids);
MUST_CHECK bool metadata_add_feature(struct metadata *metadata, uint64_t feature, struct str bytes);
/* A record that perf synthesized, with its header. `payload` is the tracing data after it, if any.
 */
MUST_CHECK bool metadata_add_record(struct metadata *metadata, struct str record,
                                    struct str payload);

bool metadata_is_from_prec(const struct metadata *metadata);

/* Gives each tracepoint event that still has no name the one in its format. */
void metadata_finish(struct metadata *metadata);
void metadata_deinit(struct metadata *metadata);
