/*
 * Sampling a target's tasks by CPU, for when they are too brief to be sampled by task.
 *
 * Each new thread starts a period of its own on each CPU, so one that is over before that is never
 * sampled. A CPU's clock has no such gap, but takes privilege and samples every other task too. So
 * it stands by, takes over when time is seen to go missing, and gives way again for good if its
 * samples overflow the rings. The resolver leaves out the tasks that it is not following.
 *
 * It also spares a thread that switches often the setting of its timer each time, which in a
 * virtual machine can cost more than all else.
 */
#pragma once

#include "event/record.h"
#include "live/target.h"
#include "pmu/descriptors.h"

enum by_cpu_state {
    BY_CPU_UNSUITED, /* to this target or event */
    BY_CPU_FORBIDDEN,
    BY_CPU_STANDING_BY,
    BY_CPU_IN_USE,
    BY_CPU_GIVEN_UP,
};

/* Zeroed is unsuited. */
struct by_cpu {
    enum by_cpu_state state;
    const struct descriptors *descriptors;
    const struct target *target;
    const struct event_list *events;
    const struct event *clock;
    struct table ids;
    _Atomic uint64_t since_ns, until_ns; /* of its use; 0 until each is known */

    bool is_enabled;
    uint64_t samples;
    struct by_cpu_review {
        uint64_t time_ns, exits, samples, cpu_time_ns;
        uint64_t next_at_ns;
    } reviewed, disabled; /* at the last review, and when sampling was last disabled */
};

/* Adds its own descriptors to the target's, if it can. */
void by_cpu_init(struct by_cpu *by_cpu, struct descriptors *descriptors,
                 const struct target *target, const struct event_list *events,
                 const task_ids *cpus);
void by_cpu_deinit(struct by_cpu *by_cpu);

/* For the thread that drains the rings. `exits` is of all the target's threads so far. */

/* Enables the events that take samples; of the two kinds of clock, the one that is in use. */
void by_cpu_enable_events(const struct by_cpu *by_cpu);
/* Sampling has begun, or begun again. */
void by_cpu_start(struct by_cpu *by_cpu, uint64_t exits);
/* Sampling has been disabled. The time until it begins again is not missing. */
void by_cpu_pause(struct by_cpu *by_cpu, uint64_t exits);
/* If it is standing by, and sampling is enabled. */
void by_cpu_take_over(struct by_cpu *by_cpu);
/* Takes all the records of each drain. */
void by_cpu_count(struct by_cpu *by_cpu, struct str records);
bool by_cpu_is_review_due(const struct by_cpu *by_cpu, uint64_t exits);
/* Just after a drain. */
void by_cpu_review(struct by_cpu *by_cpu, uint64_t exits);

/* For any thread. False for a sample of the clock that was not in use. May set `may_be_foreign`. */
bool by_cpu_admit(const struct by_cpu *by_cpu, struct record *sample);
