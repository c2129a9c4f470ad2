/* Events opened on a target: a descriptor for each event, task and CPU. They start disabled. */
#pragma once

#include "event/event.h"
#include "live/target.h"

struct descriptor {
    int fd;
    int cpu; /* -1 for any */
    struct event *event;
    bool takes_turns; /* with an earlier one, as its task moves between types of core */
};

/* Zeroed is empty. */
struct descriptors {
    ARRAY(struct descriptor) all;
    task_ids attached;
    /*
     * A thread started during the attach, so it may have both inherited an event and been given
     * it.
     */
    bool may_overlap;
};

/*
 * `cpus` are the online ones. With `for_rings`, each task has a descriptor on each CPU, as
 * inheritance requires of a mapped event. A dummy event goes on all CPUs and on all the threads of
 * each process, since a mapping made anywhere affects the samples that are wanted.
 */
MUST_CHECK bool descriptors_open(struct descriptors *descriptors, const struct target *target,
                                 const struct event_list *events, const task_ids *cpus,
                                 bool for_rings, struct error *error);
/* PERF_EVENT_IOC_ENABLE or _DISABLE, on the dummy events or on the others. */
void descriptors_switch(const struct descriptors *descriptors, unsigned long request, bool dummies);
void descriptors_deinit(struct descriptors *descriptors);
