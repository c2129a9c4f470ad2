/* The counting units that the kernel describes in sysfs. */
#pragma once

#include "base/ranges.h"
#include "event/event.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"

/* Sets the type, and applies terms such as "event=0x3c,umask=1" or the name of a listed event. */
MUST_CHECK bool pmu_configure(struct str pmu, struct str terms, struct event *event,
                              struct error *error);
/* Applies "period=N" and "freq=N", the terms that any event takes. */
MUST_CHECK bool pmu_apply_sampling_terms(struct str terms, struct event *event,
                                         struct error *error);

/* On a hybrid CPU, a generic event counts on one type of core, which its config must name. */
bool pmu_needs_core_type(const struct perf_event_attr *attr);
/* The config's bits for one of the types that `cpu` has, or with -1 any CPU. 0 past the last. */
uint64_t pmu_core_type(int cpu, size_t index);
bool pmu_counts_on_cpu(const struct event *event, int cpu);
int pmu_first_cpu(const struct event *event);
