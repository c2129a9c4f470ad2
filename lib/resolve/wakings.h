/* From the samples of wakings to wakers: whose they are, and which part of each stack to unwind. */
#pragma once

#include "resolve/wakers.h"
#include "resolve/weave.h"

/* For a recording: takes a sample with its chain, or a COMM record with NULL. */
typedef bool waking_keeper(void *context, const struct record *record, const struct chain *chain,
                           struct error *error);

/* Set the first seven and zero the rest. */
struct wakings {
    const struct event *event; /* NULL if there are no wakers */
    struct wakers *wakers;
    struct tasks *tasks;
    struct walker *walker;
    struct weaver *weaver; /* NULL unless interpreters are read */
    waking_keeper *keep;   /* may be NULL */
    void *context;

    struct table outsiders; /* the names of the wakers that are not followed, by thread */
    uint64_t outsiders_since_ns;
    struct chain chain;
};

/* Takes a sample of the event that ends waits, or of an auxiliary one. */
MUST_CHECK bool wakings_take(struct wakings *wakings, const struct record *sample,
                             struct error *error);
void wakings_deinit(struct wakings *wakings);
