/* Puts a recording's records into its series of files, and says when each file is to end. */
#pragma once

#include "perfdata/series.h"
#include "resolve/seams.h"

/* Zeroed is one file of any size. */
struct rotation_rules {
    bool on_request; /* by RECORD_SWITCH_OUTPUT */
    uint64_t interval_ns;
    uint64_t size;
    size_t most_files;
    uint64_t full_size; /* a file this large ends the recording */
};

static inline bool rotation_is_wanted(const struct rotation_rules *rules)
{
    return rules->on_request || rules->interval_ns || rules->size;
}

/* Opens the first file. All that `file` points to must outlive the rotation. */
struct rotation *rotation_create(const struct rotation_rules *rules,
                                 const struct perfdata_writer_options *file,
                                 const struct notices *notices, struct error *error);
void rotation_destroy(struct rotation *rotation);

/* These two are for the resolver. */
struct record_sink *rotation_sink(struct rotation *rotation);
struct seams *rotation_seams(struct rotation *rotation);
/* On the naming thread: as perfdata_writer_add_names(), to the file that it has come to. */
MUST_CHECK bool rotation_add_names(struct rotation *rotation, struct str entries,
                                   struct error *error);

/* Whether a file has reached `full_size`. For any thread. */
bool rotation_is_full(const struct rotation *rotation);
/* After the resolver has finished. */
MUST_CHECK bool rotation_finish(struct rotation *rotation, struct error *error);
