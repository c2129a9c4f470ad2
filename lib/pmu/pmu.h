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

bool pmu_read_type(struct str pmu, uint64_t *type);
/* Whether it is a hardware event that all PMUs know by one number, and names none of them. */
bool pmu_is_generic(const struct perf_event_attr *attr);
bool pmu_counts_on_cpu(const struct event *event, int cpu);
int pmu_first_cpu(const struct event *event);
