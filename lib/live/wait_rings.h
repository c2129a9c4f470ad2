/*
 * The rings of the samples that the kernel takes as threads block and wake.
 *
 * A server switches tens of thousands of times a second, and a stack copy for each would slow it
 * badly. The length of every wait comes from the small switch records in the main rings, so these
 * samples can be done without: past a budget, their rings are paused in random slots of time. That
 * favours no thread and no stack. Nor is it a loss when they overflow. See resolve/owed_time.h.
 */
#pragma once

#include "live/rings.h"
#include "pmu/descriptors.h"

/* Zeroed is for a recording that has no such samples. */
struct wait_rings {
    struct rings *rings;
    uint64_t budget; /* of samples a second; 0 for no limit */
    const struct descriptors *descriptors;
    size_t cpu_count;

    int64_t new_threads; /* less those that have exited */
    uint64_t switches;   /* since `counted_at_ns` */
    uint64_t counted_at_ns, slot_ends_ns;
    uint64_t within_budget_ns; /* when there last was no excess */
    double rate;               /* of switches a second, smoothed */
    double excess;             /* switches beyond the budget, up to the burst that is allowed */
    bool is_thinning, is_paused, is_disabled;
    unsigned short random[3];
};

static inline bool wait_rings_are_for(const struct event *event)
{
    return (event->starts_wait || event->ends_wait) && !event->unsupported;
}

/* Takes all the records of each drain. */
void wait_rings_count(struct wait_rings *waits, struct str records);
/* While sampling is enabled: pauses or resumes them if a slot is over. True if it did either. */
bool wait_rings_thin(struct wait_rings *waits, uint64_t now_ns);
/* The change took this long in all, so the slot is to be much longer. */
void wait_rings_note_cost(struct wait_rings *waits, uint64_t cost_ns);
