/* Opens events on a target: a descriptor for each event, task and CPU. They start disabled. */
#pragma once

#include "live/target.h"
#include "pmu/counters.h"

/*
 * `cpus` are the online ones. With `for_rings`, each task has a descriptor on each CPU, as
 * inheritance requires of a mapped event. A dummy event goes on all CPUs and on all the threads of
 * each process, since a mapping made anywhere affects the samples that are wanted.
 */
MUST_CHECK bool attach_events(struct descriptors *descriptors, const struct target *target,
                              const struct event_list *events, const task_ids *cpus, bool for_rings,
                              struct error *error);
/*
 * For a target of whole processes, opened for rings: the least CPU time that they and all that they
 * started have had since the dummy event was enabled.
 */
uint64_t attach_cpu_time_ns(const struct descriptors *descriptors, const struct target *target);

MUST_CHECK bool attach_counters(struct counters *counters, const struct target *target,
                                const struct event_list *events, struct error *error);
