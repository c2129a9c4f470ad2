/*
 * A queue of byte batches from one thread to another, in bounded memory.
 *
 * When the bound is reached the producer either waits, or carries on into an unlinked file, from
 * which the consumer catches up. Order is kept either way.
 */
#pragma once

#include "base/buffer.h"

enum spool_overflow {
    SPOOL_WAIT,
    SPOOL_SPILL,
};

struct spool *spool_create(size_t memory_limit, enum spool_overflow overflow);
void spool_destroy(struct spool *spool);

/* Hands over the batch's contents and leaves it empty. Fails once the spool has been aborted. */
MUST_CHECK bool spool_put(struct spool *spool, struct buffer *batch, struct error *error);
/* The producer has no more. */
void spool_close(struct spool *spool);
/* The consumer gives up; the producer's next spool_put() reports `cause`. */
void spool_abort(struct spool *spool, const struct error *cause);

/* Waits for the next batch and replaces `batch` with it. It is empty after the last. */
MUST_CHECK bool spool_take(struct spool *spool, struct buffer *batch, struct error *error);
/* Whether spool_take() would have to wait. */
bool spool_is_empty(struct spool *spool);
