/* The results of one CPU's held reads, on their way to the thread that joins each to its sample. */
#pragma once

#include "base/buffer.h"
#include "event/record.h"

#include <stdatomic.h>

/* Room for what is read for one sample. Zeroed is empty. */
struct read_bytes {
    struct buffer stack, frames;
};

void read_bytes_deinit(struct read_bytes *bytes);

/* `memory` counts the bytes that all CPUs' readings take. */
struct readings *readings_create(atomic_size_t *memory);
void readings_destroy(struct readings *readings);

/* For the reader. */

/* Whether a stack of that size is sure to fit in the memory that is left. */
bool readings_have_room(const struct readings *readings, size_t size);
/* Keeps the sample's `held`, `held_stack`, `interpreted` and `interpreted_frames`. */
void readings_put(struct readings *readings, const struct record *sample);
/* Frees what is kept to make the next readings smaller. */
void readings_shrink(struct readings *readings);

/* For the one that joins, which must go through the CPU's samples in order. */

/* Fills in the sample's fields, which then point into the reading. NULL if it has none. */
struct reading *readings_join(struct readings *readings, struct record *sample);
/* `memory` is that of its readings. */
void reading_destroy(struct reading *reading, atomic_size_t *memory);
