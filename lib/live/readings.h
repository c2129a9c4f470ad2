/* The results of one CPU's held reads, on their way to the thread that joins each to its sample. */
#pragma once

#include "event/record.h"

#include <stdatomic.h>

/* `memory` counts the bytes that all CPUs' readings take. */
struct readings *readings_create(atomic_size_t *memory);
void readings_destroy(struct readings *readings);

/* For the reader. */

/* Whether a stack of that size is sure to fit in the memory that is left. */
bool readings_have_room(const struct readings *readings, size_t size);
/* With HELD_READ, `stack` is what was read, from `address` up. */
void readings_put(struct readings *readings, const struct record *sample, enum held_read outcome,
                  uint64_t address, struct str stack);
/* Frees what is kept to make the next readings smaller. */
void readings_shrink(struct readings *readings);

/*
 * For the one that joins, which must go through the CPU's samples in order. False if the sample has
 * no reading. Otherwise fills in its fields for one, using `stack` for the bytes.
 */
bool readings_join(struct readings *readings, struct record *sample, struct buffer *stack);
