/*
 * What ended each wait. The kernel's tracepoint fires in the waker, and its sample is kept until
 * the woken thread is back on a CPU.
 *
 * A recording has the two samples apart, as perf expects, so its reader joins them here too.
 */
#pragma once

#include "event/tracepoints.h"
#include "process/tasks.h"
#include "resolve/chain.h"

enum waking_context {
    WAKING_IN_THREAD,
    WAKING_IN_SOFTIRQ, /* which a thread may have raised itself, as by sending to a local socket */
    WAKING_IN_HARDIRQ,
};

struct waker {
    const struct event *event;
    enum waking_context context;
    uint64_t time_ns; /* 0 once it has been taken */
    char comm[COMM_SIZE];
    struct kept_chain kept;
};

/* Set the first two and zero the rest. */
struct wakers {
    struct tracepoints *tracepoints;
    bool is_in_namespace; /* of pids; tracepoints give the ids that threads have outside it */
    struct table by_woken;
    struct table inner_ids, outer_ids;
    struct buffer raw;
};

/* Whether the event is of the wakers of waits. prec records no other beside those. */
bool wakers_are_event(const struct event_list *events, const struct event *event);

/* In a pid namespace, takes any tracepoint's sample, to learn both ids of its thread. */
void wakers_learn_id(struct wakers *wakers, const struct record *sample);
/* Makes the sample name the woken thread by the id that records use. Valid until the next call. */
void wakers_translate(struct wakers *wakers, struct record *sample);

/* The thread that the sample is the waking of; 0 if unknown. */
int32_t wakers_find_woken(const struct wakers *wakers, const struct record *sample);
/* If so, the stack that it interrupted had no part in it. */
bool wakers_is_in_hardirq(const struct wakers *wakers, const struct record *sample);
void wakers_add(struct wakers *wakers, int32_t woken, const struct record *sample, const char *comm,
                const struct chain *chain);
/* Of the sample of a wait that is over, or NULL. Valid until the next call of any of these. */
const struct waker *wakers_take(struct wakers *wakers, const struct record *wait);
/* The thread runs again, so a waker that was not taken is of none of its later waits. */
void wakers_expire(struct wakers *wakers, int32_t tid);
void wakers_forget(struct wakers *wakers, int32_t tid);
void wakers_deinit(struct wakers *wakers);
