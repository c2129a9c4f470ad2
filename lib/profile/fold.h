/*
 * Folding: stacks in, each distinct stack and its weight out.
 *
 * Stacks come from samples, through fold_sink(), or from folded text, through fold_stack_sink().
 * The result is the same however the samples were shared among threads.
 */
#pragma once

#include "profile/measure.h"
#include "profile/naming.h"
#include "profile/stack_sink.h"
#include "profile/summary.h"
#include "samples/comments.h"

struct fold_options {
    struct naming naming;
    const char *event;             /* NULL for the first */
    bool count;                    /* weigh each sample 1 */
    bool no_comm;                  /* no root for the thread */
    bool no_recursion;             /* fold direct repeats of a function into one frame */
    bool no_idle;                  /* leave out the threads that only idled */
    bool ordered;                  /* keep the input's order and merge only neighbours */
    bool timeline;                 /* keep when, and in which thread, each stack had its weight */
    const char *const *skip_after; /* drop the callers of the innermost of these functions */
    size_t skip_after_count;
    const struct notices *notices;
};

/* `options` must outlive the fold. */
struct fold *fold_create(const struct fold_options *options);
void fold_destroy(struct fold *fold);

/* `info` is read when samples arrive, and by fold_finish_samples(). */
struct sample_sink *fold_sink(struct fold *fold, const struct stream_info *info);
/* Takes in the threads' parts. Call it after each input, so that they do not pile up. */
void fold_gather(struct fold *fold);
/* Reports what was left out. Sets the summary's measure and timeline, which the caller releases. */
MUST_CHECK bool fold_finish_samples(struct fold *fold, struct profile_summary *summary,
                                    struct error *error);

struct stack_sink fold_stack_sink(struct fold *fold);

const struct stacks *fold_stacks(const struct fold *fold);
