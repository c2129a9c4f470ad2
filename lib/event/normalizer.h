/*
 * A stage after ordering that leaves one plain record for each thing that happened. It joins
 * samples to their deferred user chains, splits a group's sample into one for each member, and
 * keeps perf's closing totals of lost samples from counting twice.
 */
#pragma once

#include "event/record.h"

/* Call normalizer_init(); `sink` is then its input. */
struct normalizer {
    struct record_sink sink;
    struct record_sink *next;
    const struct event_list *events;
    struct table deferred;    /* from a thread id to its samples that wait for a chain */
    struct table last_values; /* from a counter to its last value, plus one */
    uint64_t lost, lost_in_closing_totals, last_time_ns;
};

void normalizer_init(struct normalizer *normalizer, const struct event_list *events,
                     struct record_sink *next);
MUST_CHECK bool normalizer_finish(struct normalizer *normalizer, struct error *error);
void normalizer_deinit(struct normalizer *normalizer);
