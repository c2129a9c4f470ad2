/*
 * From the thread that unwinds to the thread that names: samples as locations, in time order and
 * in batches. No stack bytes get this far. A batch has a reference to each object in it.
 *
 * In a replay a full queue makes the producer wait. While recording nothing may, so a backlog is
 * compressed, and spills to an unlinked file in $TMPDIR. If that reaches its cap or cannot be
 * written, and a reserve of memory is used up too, samples are dropped and counted.
 */
#pragma once

#include "event/event.h"
#include "process/tasks.h"
#include "resolve/chain.h"
#include "samples/sample.h"

enum queued_kind {
    QUEUED_SAMPLE,
    QUEUED_WAKER,   /* of the sample that follows, which is in the same batch */
    QUEUED_LOSS,    /* of `period` samples, by the kernel */
    QUEUED_DROPPED, /* `period` samples, by this queue */
    QUEUED_SEAM,    /* see seams.h */
    QUEUED_GAP,     /* in a hardware trace; the raw data is a struct trace_gap */
};

/*
 * Followed by its locations, then its raw data, padded so that the next is aligned. From a hardware
 * trace, that data is a struct record_branch, and a branch's locations are its source and target.
 */
struct queued {
    const struct event *event;
    struct object *kernel;
    uint64_t time_ns, period;
    int32_t pid, tid, cpu;
    uint32_t location_count, raw_size;
    uint8_t kind;        /* enum queued_kind */
    uint8_t end;         /* enum walk_end */
    uint8_t held;        /* enum held_read */
    uint8_t interpreted; /* enum interpreted_outcome */
    uint8_t why_missing; /* enum held_read */
    uint8_t waking;      /* enum waking_context */
    bool has_callers, is_unsampled;
    char comm[COMM_SIZE];
    struct location locations[];
};

enum queue_overflow {
    QUEUE_WAITS,
    QUEUE_SPILLS,
    QUEUE_DROPS, /* without trying the disk first */
};

/* Its batches and its limits of memory grow with the consumer's `workers`. */
struct queue *queue_create(enum queue_overflow overflow, unsigned workers,
                           const struct notices *notices);
void queue_destroy(struct queue *queue);

/* For the producer. These fail once the consumer has aborted. */

/* `head` says how many locations there are, and how much raw data. */
MUST_CHECK bool queue_add(struct queue *queue, const struct queued *head,
                          const struct location *locations, const char *raw, struct error *error);
/* Ends the batch. */
MUST_CHECK bool queue_flush(struct queue *queue, struct error *error);
/* Ends the batch, and adds a QUEUED_SEAM. That is never dropped. */
MUST_CHECK bool queue_add_seam(struct queue *queue, uint64_t time_ns, struct error *error);
/* There is no more. What has not been flushed is left out. */
void queue_close(struct queue *queue);

/* For the consumer. */

/* Waits for the next batch, which is valid until the next call. It is empty after the last. */
MUST_CHECK bool queue_take(struct queue *queue, struct str *batch, struct error *error);
/* One of the distinct objects in that batch, counting from 0; or NULL after the last. */
struct object *queue_taken_object(const struct queue *queue, size_t index);
/* Whether queue_take() would have to wait. */
bool queue_is_empty(struct queue *queue);
/* The producer's next call reports `cause`. */
void queue_abort(struct queue *queue, const struct error *cause);

enum queue_pause {
    QUEUE_HAS_ROOM,
    QUEUE_IS_CLOSED,
    QUEUE_IS_FILLING, /* samples will be dropped unless the consumer goes on */
};

/* Lets the backlog grow for a moment, if it may. */
enum queue_pause queue_pause(struct queue *queue);

static inline struct str queued_raw(const struct queued *queued)
{
    return (struct str){(const char *)(queued->locations + queued->location_count),
                        queued->raw_size};
}

static inline size_t queued_padding(size_t raw_size)
{
    return -raw_size % _Alignof(struct queued);
}

static inline const struct queued *queued_next(const struct queued *queued)
{
    return (const void *)(str_end(queued_raw(queued)) + queued_padding(queued->raw_size));
}

#define queued_each(queued, batch)                                                                 \
    for (const struct queued *queued = (const void *)(batch).ptr;                                  \
         (const char *)queued != str_end(batch); queued = queued_next(queued))
