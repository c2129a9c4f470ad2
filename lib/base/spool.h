/*
 * A queue of byte batches from one thread to another, in bounded memory.
 *
 * When the bound is reached the producer either waits, or carries on into unlinked files, from
 * which the consumer catches up. Order is kept either way. A file goes once it has been read, so a
 * steady backlog takes a steady amount of disk: at most twice its size.
 */
#pragma once

#include "base/buffer.h"

enum spool_overflow {
    SPOOL_WAIT,
    SPOOL_SPILL,
};

struct spool *spool_create(size_t memory_limit, enum spool_overflow overflow);
void spool_destroy(struct spool *spool);
/* Caps the size of its files, which otherwise only the disk does. */
void spool_limit_disk(struct spool *spool, uint64_t bytes);

/*
 * Hands over the batch's contents and leaves it empty. Fails, and leaves it as it is, if it cannot
 * be spilled or the spool has been aborted.
 */
MUST_CHECK bool spool_put(struct spool *spool, struct buffer *batch, struct error *error);
/* The same without waiting or spilling. Fails if `most_bytes` of memory are in use. */
MUST_CHECK bool spool_put_in_memory(struct spool *spool, struct buffer *batch, size_t most_bytes);
/* The producer has no more. */
void spool_close(struct spool *spool);
/* If it has, this gives the cause. */
bool spool_has_aborted(struct spool *spool, struct error *cause);

/* Waits for the next batch and replaces `batch` with it. It is empty after the last. */
MUST_CHECK bool spool_take(struct spool *spool, struct buffer *batch, struct error *error);
/* Returns whether it was closed within that time. */
bool spool_wait_for_close(struct spool *spool, uint64_t timeout_ns);
/* The consumer gives up; the producer's next spool_put() reports `cause`. */
void spool_abort(struct spool *spool, const struct error *cause);

struct spool_usage {
    uint64_t memory_bytes;
    uint64_t all_bytes; /* with its files; 0 if spool_take() would have to wait */
};

struct spool_usage spool_usage(struct spool *spool);
