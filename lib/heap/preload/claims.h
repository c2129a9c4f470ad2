/* Which blocks of this process were sampled and have not been freed. See heap/shared.h. */
#pragma once

#include "heap/shared.h"

#pragma GCC visibility push(hidden)

enum {
    CLAIMS_FILTER_BITS = 16
};

/* A process's own. A fork zeroes it, so that the child answers only for its own blocks. */
struct claims {
    uint64_t salt; /* sets its keys apart from those of other processes */
    /* Counts the claims by a hash of the address, so that nearly every free ends here. */
    _Atomic uint16_t filter[1 << CLAIMS_FILTER_BITS];
};

/* NULL unless leaks are sought. */
extern struct claims *claims;

/* The top `bits` bits of a multiplicative hash. */
static inline size_t claims_hash(uint64_t value, int bits)
{
    return value * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static inline _Atomic uint16_t *claims_count_for(const void *block)
{
    return &claims->filter[claims_hash((uintptr_t)block, CLAIMS_FILTER_BITS)];
}

static inline bool claims_may_have(const void *block)
{
    return claims && atomic_load_explicit(claims_count_for(block), memory_order_relaxed);
}

/* Notes the claim in the message. False if there is no room for it. */
bool claims_add(const void *block, struct heap_message *message);
/* Before the block is freed, as then another thread may be given its address. */
void claims_remove(const void *block);

/* Around a call that may free the block or not. The first gives NULL if it has no claim. */
_Atomic uint64_t *claims_doubt(const void *block);
void claims_settle(_Atomic uint64_t *claim, const void *block, bool was_freed);

#pragma GCC visibility pop
