/*
 * On a hybrid CPU each type of core has a PMU of its own, and a hardware event has to be opened on
 * each. One type may refuse an event that another counts.
 */
#pragma once

#include "base/error.h"
#include "base/ranges.h"
#include "event/event.h"

struct core_type {
    uint64_t first_cpu;
    uint32_t pmu;
    char *name;
    ranges cpus;
};

struct core_types {
    ARRAY(struct core_type) all; /* empty unless there are several */
    /* A generic event can name its PMU. On Arm before Linux 6.6, only its CPU can choose one. */
    bool can_be_named;
};

void core_types_read(struct core_types *types);
void core_types_deinit(struct core_types *types);

/* Whether the event means something on every type, and says of none that it is for that. */
bool core_types_divide(const struct core_types *types, const struct event *event);
/* The index of the CPU's type; 0 if it has none. */
size_t core_types_find(const struct core_types *types, int cpu);
/* Makes the attributes of such an event those for one type. */
void core_types_adapt(const struct core_types *types, size_t index, struct perf_event_attr *attr);

/*
 * Tries the event, for this process or else for CPUs. Notes which types refuse it, and gives it any
 * attribute that a PMU insists on. Returns 0 if it opens anywhere, or else the errno.
 */
int core_types_try(struct event *event, bool on_tasks);
/* Says where the event is left out, if it is. `consequence` ends the message. */
void core_types_report(const struct event *event, const char *consequence,
                       const struct notices *notices);
