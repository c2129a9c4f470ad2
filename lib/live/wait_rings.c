#include "live/wait_rings.h"

#include "base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#define SHORTEST_SLOT_NS NS_PER_MS
/* A burst of this many seconds' budget is taken whole, as when a program starts its threads. */
#define BURST_SECONDS 2.0
/* The chance of being sampled must not follow the target's own rhythm, or it would be biased. */
#define SMOOTHING_SECONDS 1.0
enum {
    SLOT_FOR_EACH_COST = 20,
    MOST_EVENTS_TO_DISABLE = 512
};

void wait_rings_count(struct wait_rings *waits, struct str records)
{
    while (waits->budget && records.len) {
        const struct perf_event_header *header = (const void *)record_take_bytes(&records).ptr;
        waits->switches +=
            record_is_switch(header->type) && header->misc & PERF_RECORD_MISC_SWITCH_OUT;
        waits->new_threads +=
            (header->type == PERF_RECORD_FORK) - (header->type == PERF_RECORD_EXIT);
    }
}

static void update_rate(struct wait_rings *waits, uint64_t now_ns)
{
    double seconds = (double)(now_ns - waits->counted_at_ns) / NS_PER_S;
    double switches = (double)waits->switches, budget = (double)waits->budget;
    waits->switches = 0;
    waits->counted_at_ns = now_ns;
    waits->rate = waits->rate * exp(-seconds / SMOOTHING_SECONDS) + switches / SMOOTHING_SECONDS;
    waits->excess =
        fmin(fmax(waits->excess + switches - budget * seconds, 0), budget * BURST_SECONDS);
    if (waits->excess <= 0)
        waits->within_budget_ns = now_ns;
    bool is_over = waits->excess >= budget * BURST_SECONDS;
    /* The smoothed rate has yet to catch up. */
    if (is_over && !waits->is_thinning)
        waits->rate = fmax(waits->rate,
                           waits->excess * NS_PER_S / (double)(now_ns - waits->within_budget_ns));
    waits->is_thinning = is_over || (waits->is_thinning && waits->rate > budget);
}

/*
 * The kernel walks its own stack for a sample before it finds the ring paused, which takes a few
 * microseconds. To disable the event saves that, but it has a copy for each thread and CPU to
 * visit.
 */
static bool is_worth_disabling(const struct wait_rings *waits)
{
    size_t events = (size_t)MAX(waits->new_threads, 0) * waits->cpu_count;
    array_each (descriptor, &waits->descriptors->all)
        events += descriptor->event->starts_wait;
    return events <= MOST_EVENTS_TO_DISABLE;
}

/* A thread that misses this as it starts has its waits read instead, until the next time. */
static void disable(struct wait_rings *waits, bool disables)
{
    waits->is_disabled = disables;
    array_each (descriptor, &waits->descriptors->all)
        if (descriptor->event->starts_wait)
            ioctl(descriptor->fd, disables ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

bool wait_rings_thin(struct wait_rings *waits, uint64_t now_ns)
{
    if (!waits->budget || now_ns < waits->slot_ends_ns)
        return false;
    update_rate(waits, now_ns);
    waits->slot_ends_ns = now_ns + SHORTEST_SLOT_NS;
    bool pauses =
        waits->is_thinning && erand48(waits->random) * waits->rate > (double)waits->budget;
    if (pauses == waits->is_paused)
        return false;
    waits->is_paused = pauses;
    uint64_t began_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    if (pauses ? is_worth_disabling(waits) : waits->is_disabled)
        disable(waits, pauses);
    rings_pause(waits->rings, pauses);
    wait_rings_note_cost(waits, clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns);
    return true;
}

void wait_rings_note_cost(struct wait_rings *waits, uint64_t cost_ns)
{
    waits->slot_ends_ns =
        MAX(waits->slot_ends_ns, waits->counted_at_ns + SLOT_FOR_EACH_COST * cost_ns);
}
