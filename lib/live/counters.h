/* Events that count and take no samples. */
#pragma once

#include "live/descriptors.h"

struct reading {
    double value; /* in the event's unit, and scaled up for the time that it had no counter */
    uint64_t enabled_ns, running_ns;
};

struct raw_reading {
    uint64_t value, enabled_ns, running_ns;
};

/* Zeroed is closed. */
struct counters {
    const struct event_list *events;
    struct descriptors descriptors;
    ARRAY(struct raw_reading) last; /* by descriptor */
    bool can_scale;
};

/*
 * Completes the events for counting. Marks those that this machine lacks; says if any is limited.
 */
void counters_plan(struct event_list *events, const struct target *target, bool starts_late,
                   const struct notices *notices);

MUST_CHECK bool counters_open(struct counters *counters, const struct target *target,
                              const struct event_list *events, struct error *error);
void counters_enable(const struct counters *counters);
/* Sets a reading for each event, of what it has counted since the last call. */
void counters_read(struct counters *counters, struct reading *readings);
void counters_close(struct counters *counters);
