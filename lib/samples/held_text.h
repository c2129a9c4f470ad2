/*
 * Keeps output back so that text which comes late can take its place by time.
 *
 * A wait is known only when it ends, and its part in one window of --time may by then belong
 * before samples of the next. Text that is in order spills to $TMPDIR. Late text stays in memory:
 * there is at most one piece of it for each thread and window.
 */
#pragma once

#include "base/array.h"
#include "base/spool.h"

struct held_piece {
    uint64_t time_ns; /* 0 for text that has none, and just follows what came before */
    uint32_t target;  /* the caller's own */
    struct str text;
};

/* Zeroed is empty. */
struct held_text {
    struct spool *spool;
    struct buffer batch, late;
};

typedef void held_write_fn(void *context, struct held_piece piece);

static inline bool held_text_is_empty(const struct held_text *held)
{
    return !held->spool && !held->batch.len && !held->late.len;
}

/* Both copy the text. */
void held_text_add(struct held_text *held, struct held_piece piece);
void held_text_add_late(struct held_text *held, struct held_piece piece);
/* Now and then, to bound the memory. */
MUST_CHECK bool held_text_drain(struct held_text *held, struct error *error);
/* Writes it all in order, and leaves it empty. */
MUST_CHECK bool held_text_release(struct held_text *held, held_write_fn *write, void *context,
                                  struct error *error);
void held_text_deinit(struct held_text *held);
