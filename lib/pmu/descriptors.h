/* The descriptors of open events. */
#pragma once

#include "event/event.h"

struct descriptor {
    int fd;
    int cpu; /* -1 for any */
    struct event *event;
    bool takes_turns;   /* with an earlier one, as its task moves between types of core */
    bool may_be_double; /* its task started during the attach, and may have inherited one too */
    bool stands_by;     /* it is not enabled with the others */
};

/* Zeroed is empty. */
struct descriptors {
    ARRAY(struct descriptor) all;
    bool may_overlap; /* some may be double */
};

/* Of an event that is sampled, with all that inherited it. */
struct descriptor_totals {
    uint64_t count;
    uint64_t running_ns; /* of an event on a task: the time that the task has had on the CPU */
    uint64_t lost;       /* whether or not a record has said so; 0 before Linux 6.0 */
};

struct descriptor_totals descriptor_read(const struct descriptor *descriptor);

/* PERF_EVENT_IOC_ENABLE or _DISABLE, on the dummy events or on the others. */
void descriptors_switch(const struct descriptors *descriptors, unsigned long request, bool dummies);
void descriptors_deinit(struct descriptors *descriptors);
