/*
 * Leaves out the samples of threads that only idled.
 *
 * Which those are is known only when a stream ends. Until then each sample waits, as its header and
 * the id of its stack, in a queue that spills to $TMPDIR. The others then go on in their order.
 */
#pragma once

#include "base/spool.h"
#include "profile/idle_threads.h"
#include "profile/stacks.h"

/* Set the first two and zero the rest. */
struct idle_filter {
    /* The sample has no frames; `stack` is what the caller made of them. */
    void (*keep)(void *context, const struct sample *sample, struct stack stack);
    void *context;

    struct idle_threads threads;
    struct interner stacks, events;
    struct spool *spool;
    struct buffer batch;
    bool has_failed;
    struct error failure;

    uint64_t kept_samples, idle_threads;
    weight_t idle_ns, judged_ns;
};

MUST_CHECK bool idle_filter_add(struct idle_filter *filter, const struct sample *sample,
                                struct stack stack, struct error *error);
/* Takes every comment, before whatever keeps the samples does. */
void idle_filter_take_comment(struct idle_filter *filter, struct str line);
/* Judges the threads so far, and passes samples on. Call it at the end of each input. */
void idle_filter_end_input(struct idle_filter *filter);
/* Says what was left out. Fails if that is everything, or if the queue could not be read. */
MUST_CHECK bool idle_filter_report(const struct idle_filter *filter, const struct notices *notices,
                                   struct error *error);
/* Forgets the samples so far, and releases everything. It can be used again. */
void idle_filter_clear(struct idle_filter *filter);
