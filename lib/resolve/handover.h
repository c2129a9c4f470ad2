/* What the stage that unwinds passes on: entries for the naming queue, and records for the tap. */
#pragma once

#include "resolve/options.h"
#include "resolve/queue.h"
#include "resolve/wakers.h"

/* Set the first three and zero the rest. */
struct handover {
    const struct resolver_options *options;
    struct tasks *tasks;
    struct queue *queue;
    struct buffer encoded_chain;
};

void handover_deinit(struct handover *handover);

/* To the queue and the tap. `waker` may be NULL. */
MUST_CHECK bool handover_sample(struct handover *handover, const struct record *sample,
                                const char *comm, const struct chain *chain,
                                const struct waker *waker, struct error *error);
MUST_CHECK bool handover_loss(struct handover *handover, const struct record *loss,
                              struct error *error);
/* To the queue alone. */
MUST_CHECK bool handover_gap(struct handover *handover, const struct record *gap,
                             struct error *error);
/* To the tap alone, if there is one. A sample goes with its `chain`, which is otherwise NULL. */
MUST_CHECK bool handover_tap(struct handover *handover, const struct record *record,
                             const struct chain *chain, struct error *error);
/* Applies a user MMAP record to the tasks, and gives the tap what they have made of it. */
MUST_CHECK bool handover_map(struct handover *handover, const struct record *record,
                             struct error *error);
/* Passes on all that is held back for a larger batch. */
MUST_CHECK bool handover_flush(struct handover *handover, struct error *error);

/* One of ours, about the sample's thread at its time. */
static inline struct record record_beside(const struct record *sample, uint32_t type)
{
    return (struct record){.type = type,
                           .misc = PERF_RECORD_MISC_USER,
                           .event = sample->event,
                           .pid = sample->pid,
                           .tid = sample->tid,
                           .cpu = sample->cpu,
                           .time_ns = sample->time_ns};
}
