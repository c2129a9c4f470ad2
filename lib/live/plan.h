/* From what the user asked prec for to the attributes that the kernel is given. */
#pragma once

#include "event/event.h"

enum stack_method {
    STACKS_CFI,
    STACKS_FRAME_POINTER,
    STACKS_LBR,
    STACKS_NONE,
};

#define DEFAULT_FREQUENCY 997
/* Enough for 99% of a compiler's stacks, and 15 of them fit the ring that any user may lock. */
#define DEFAULT_STACK_COPY 32768
#define LARGEST_STACK_COPY 65528

struct plan {
    uint64_t frequency; /* 0 for the default */
    uint64_t period;    /* if not 0, in place of a frequency */
    enum stack_method stacks;
    uint32_t stack_copy;
    uint64_t register_mask;
    uint64_t extended_mask; /* more registers, for the events that can give them */
    uint64_t link_mask;     /* the registers that a walk by frame pointers needs, if any */
    bool exclude_idle;
    bool is_of_tasks; /* and not of CPUs or a cgroup */
    const struct notices *notices;
};

/* Adds the event off-cpu; or, with `and_running`, the two that together are wall-clock. */
void plan_add_waiting(struct event_list *events, bool and_running);
/* After that: the event that says what ended each wait. */
MUST_CHECK bool plan_add_wakers(struct event_list *events, struct error *error);

/*
 * Completes each event for sampling, within what this machine and this user can do, and adds a
 * dummy event that reports mappings and tasks. Sets `user_only` if privilege forced that.
 */
MUST_CHECK bool plan_events(const struct plan *plan, struct event_list *events, bool *user_only,
                            struct error *error);
/* A size that holds a fair fraction of a second, for the main rings or those of wait_rings.h. */
size_t plan_ring_size(const struct event_list *events, size_t cpu_count, bool for_tasks,
                      bool for_waits);
/* How many waits a second to sample at most; 0 for all. */
uint64_t plan_wait_budget(const struct plan *plan, const struct event_list *events);
/* Of samples in one CPU's ring. 0 if there is no telling, as there is not unless all are by time.
 */
uint64_t plan_most_bytes_a_second(const struct event_list *events);
