/*
 * Chooses the allocations to sample. Each thread marks bytes at random, with exponential gaps, and
 * an allocation that holds a marked byte is sampled. So its chance depends on its size alone.
 */
#pragma once

#include "heap/shared.h"

#pragma GCC visibility push(hidden)

/* The thread's next mark is on this byte, counting from 1. It is 0 to have the slow way taken. */
extern _Thread_local size_t sampler_gap;

/* Counts an allocation, unless it needs sampler_count(). */
static inline bool sampler_passes_over(size_t size)
{
    if (__builtin_expect(size >= sampler_gap, false))
        return false;
    sampler_gap -= size;
    return true;
}

/* These leave errno alone. */

/* Has sampler_passes_over() fail on this thread until the next sampler_count(). */
void sampler_divert(void);
/* `block` is NULL if the allocation failed. */
void sampler_count(const void *block, size_t size, const struct heap_registers *registers);
/* Tells prec of this program. With HEAP_GREETING_OWN_MALLOC, nothing is sampled from then on. */
void sampler_greet(enum heap_message_kind kind);

#pragma GCC visibility pop
