/*
 * A large program never runs out of addresses that have not been sampled yet, so what is cached for
 * each would grow for days. Nor does a buffer shrink by itself after the deepest stack of the week.
 * While recording, these therefore have terms, and are emptied or thinned after one that has left
 * them large. Filling them again costs no more than the first term did.
 */
#pragma once

#include "base/buffer.h"

#define CACHE_TERM_NS (20 * NS_PER_S)
#define LARGEST_LASTING_CACHE (128 * KIB)

/* Zeroed is before the first. */
struct cache_term {
    uint64_t end_ns;
};

static inline bool cache_term_is_over(const struct cache_term *term, uint64_t time_ns)
{
    return time_ns > term->end_ns;
}

/* True at most once for each time, and never for a time of 0. */
static inline bool cache_term_evicts(struct cache_term *term, size_t cache_size, uint64_t time_ns)
{
    if (!cache_term_is_over(term, time_ns))
        return false;
    term->end_ns = time_ns + CACHE_TERM_NS;
    return cache_size > LARGEST_LASTING_CACHE;
}

/* For a buffer whose contents are no longer needed. */
static inline void cache_term_shrink(struct cache_term *term, struct buffer *scratch,
                                     uint64_t time_ns)
{
    if (cache_term_evicts(term, scratch->capacity, time_ns))
        buffer_deinit(scratch);
}
