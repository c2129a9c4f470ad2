/* Events that count and take no samples. */
#pragma once

#include "pmu/descriptors.h"

struct reading {
    double value; /* in the event's unit, and scaled up for the time that it had no counter */
    uint64_t enabled_ns, running_ns;
};

struct raw_reading {
    uint64_t value, enabled_ns, running_ns;
};

/* Zeroed is closed. attach_counters() opens them. */
struct counters {
    const struct event_list *events;
    struct descriptors descriptors;
    ARRAY(struct raw_reading) last; /* by descriptor */
    bool can_scale, is_on_tasks;
};

struct counting {
    bool on_tasks;  /* and not on CPUs */
    bool from_exec; /* and not from counters_enable() */
};

/* Completes the events for counting. Marks those that this machine lacks; says if any is limited.
 */
void counters_plan(struct event_list *events, struct counting how, const struct notices *notices);

void counters_switch(const struct counters *counters, bool enable);
/* Sets a reading for each event, of what it has counted since the last call. */
void counters_read(struct counters *counters, struct reading *readings);
void counters_close(struct counters *counters);
