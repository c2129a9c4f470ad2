/* The resolver's stage for --wall, --off-cpu and --wakers. It ties the parts of that together. */
#pragma once

#include "resolve/options.h"
#include "resolve/wait_chains.h"
#include "resolve/wakings.h"

/* All that this points to must outlive the stage. */
struct waiting_options {
    const struct resolver_options *resolver;
    struct tasks *tasks;
    struct walker *walker;
    struct weaver *weaver; /* may be NULL */
    /* Takes a sample that has its weight. `waker` may be NULL. */
    bool (*deliver)(void *context, const struct record *sample, const struct chain *chain,
                    const struct waker *waker, struct error *error);
    waking_keeper *keep; /* may be NULL */
    void *context;
};

/* Zeroed is for events that are not of waits. It must not move. */
struct waiting {
    struct waiting_options options;
    struct waits waits;
    struct wait_chains chains;
    struct wakers wakers;
    struct wakings wakings;
};

void waiting_init(struct waiting *waiting, const struct waiting_options *options);
void waiting_deinit(struct waiting *waiting);

/* Takes every record, before the tasks do. */
MUST_CHECK bool waiting_update(struct waiting *waiting, const struct record *record,
                               struct error *error);

/* If so, its samples are for wakings_take(), and their threads may not be ones to follow. */
static inline bool waiting_is_waking(const struct waiting *waiting, const struct event *event)
{
    return event == waiting->wakings.event || event->is_auxiliary;
}

/* Whether the others are for waiting_take_sample(). */
static inline bool waiting_takes_samples(const struct waiting *waiting)
{
    return waiting->waits.event || waiting->wakings.event;
}

MUST_CHECK bool waiting_take_sample(struct waiting *waiting, const struct record *sample,
                                    const struct thread *thread, const struct chain *chain,
                                    struct error *error);
