/*
 * Has workers name and print the samples of a batch before their turn.
 *
 * They only read the sites. Those that they lack are then made in the order of the samples, by the
 * caller, and the workers go on. So the text and the counts are those of one thread.
 * A sample with a waker or a trace, or that may wait for a JIT's name, is left to its turn.
 */
#pragma once

#include "resolve/options.h"
#include "resolve/quality.h"

/* Valid until the next batch, but for the text, which lasts through that too. */
struct draft {
    struct frame **frames;
    size_t depth;
    struct str text; /* empty unless the sink takes drafts */
    const struct unnamed_frames *unnamed;
    size_t unnamed_count;
};

/* The arguments must outlive it. NULL unless the options ask for workers. */
struct name_ahead *name_ahead_create(const struct resolver_options *options, struct sites *sites,
                                     const struct quality *quality);
void name_ahead_destroy(struct name_ahead *ahead);

/* After sites_look_again() and places_expect_jit(). */
void name_ahead_batch(struct name_ahead *ahead, struct str batch);
/* For the samples of that batch, in order. False if there is no draft of this one. */
bool name_ahead_take(struct name_ahead *ahead, const struct queued *sample, struct draft *draft);
