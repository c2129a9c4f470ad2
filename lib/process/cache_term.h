/*
 * A large program never runs out of addresses that have not been sampled yet, so what is cached for
 * each would grow for days. While recording, a cache therefore has terms, and is emptied or thinned
 * after one that has left it large. Filling it again costs no more than the first term did.
 */
#pragma once

#include "base/arena.h"

#define CACHE_TERM_NS (20 * NS_PER_S)
#define LARGEST_LASTING_CACHE MIB

/* Zeroed is before the first. */
struct cache_term {
    uint64_t end_ns;
};

static inline bool cache_term_is_over(const struct cache_term *term, uint64_t time_ns)
{
    return time_ns > term->end_ns;
}

/* True at most once for each time, and never for a time of 0. */
static inline bool cache_term_evicts(struct cache_term *term, const struct arena *cache,
                                     uint64_t time_ns)
{
    if (!cache_term_is_over(term, time_ns))
        return false;
    term->end_ns = time_ns + CACHE_TERM_NS;
    return cache->size > LARGEST_LASTING_CACHE;
}
