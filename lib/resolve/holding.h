/*
 * A JIT may name its code late: Java writes its map as it exits, and a jitdump is buffered. Samples
 * leave in time order, so one that waits for such a name holds up the whole stream behind it.
 *
 * It waits until the name comes or its process ends: for as long as the queue has room if the
 * process has said that names will come, and otherwise for half a minute, once for each process.
 */
#pragma once

#include "resolve/options.h"
#include "resolve/places.h"
#include "resolve/queue.h"

/* Set the first three. */
struct holding {
    const struct resolver_options *options;
    struct places *places;
    struct queue *queue;
    bool has_announced;
};

/* False if no sample will ever wait for a name in that JIT's code. It changes nothing. */
bool holding_may_wait_for(enum jit_holding holding, const struct object *jit);
/* Returns when the sample has all the names that it is going to get. Fails if the sink does. */
MUST_CHECK bool holding_await_names(struct holding *holding, const struct queued *sample,
                                    struct error *error);
