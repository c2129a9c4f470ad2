/*
 * The time of each thread, from the records of its switches: running, blocked, or preempted. A wait
 * goes on as a sample with its length as the period and its end as the time. Time that has no stack
 * of its own is owed (owed_time.h), and what can be paid to none goes on with no stack at all.
 */
#pragma once

#include "process/tasks.h"
#include "resolve/chain.h"
#include "resolve/wait_totals.h"

/* Set the first six and zero the rest. */
struct waits {
    const struct event *event;
    const struct event *clock; /* NULL if only the time of being blocked counts */
    bool starts_at_exec;       /* every thread that execs is measured */
    const struct tasks *tasks;
    bool (*emit)(void *context, const struct record *sample, const struct chain *chain,
                 bool was_woken, struct error *error);
    void *context;

    struct table by_thread;
    struct wait_totals totals;
    bool is_enabled;
    uint64_t enabled_ns, settled_ns;
    struct time_span gap; /* in which a ring was full; its end is 0 once the records are past it */
};

/* Takes every record, before the tasks do. RECORD_STOPPED ends the waits that are in progress. */
MUST_CHECK bool waits_update(struct waits *waits, const struct record *record, struct error *error);
/* Passes on all the time until this one. Waits in progress go on from it. */
MUST_CHECK bool waits_split(struct waits *waits, uint64_t time_ns, struct error *error);
void waits_deinit(struct waits *waits);

/* Takes a sample of the clock, and gives the time that it stands for, which may be 0. */
MUST_CHECK bool waits_weigh_running(struct waits *waits, const struct record *sample,
                                    uint64_t *weight_ns, struct error *error);
/* Takes the sample that begins a wait. */
void waits_begin(struct waits *waits, const struct record *sample, const struct chain *chain);
/*
 * Takes a chain that was read from a thread in that span, which may lie ahead of the records. It
 * serves a wait only if that lasts throughout.
 */
void waits_add_reading(struct waits *waits, int32_t tid, const struct chain *chain,
                       struct time_span span);
/* Whether the wait that the sample began counts, and is still in progress. */
bool waits_is_in_wait_of(const struct waits *waits, const struct record *sample);

struct unread_thread {
    uint64_t need_ns; /* how much time a reading might give a stack to */
    int32_t pid, tid;
};

typedef ARRAY(struct unread_thread) unread_threads;

/*
 * Replaces `threads` with those that have been blocked for at least so long with no stack. If that
 * is 0, those that are owed time for earlier waits are listed too.
 */
void waits_list_unread(const struct waits *waits, uint64_t time_ns, uint64_t least_ns,
                       unread_threads *threads);
