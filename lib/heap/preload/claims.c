#include "heap/preload/claims.h"

#include "heap/preload/channel.h"

/* A key is in one of this many neighbouring words. */
enum {
    BUCKET_SIZE = 16
};

struct claims *claims;

static uint64_t key_of(const void *block)
{
    return ((uintptr_t)block ^ claims->salt) << 1;
}

/* Changes a word of the key's bucket. NULL if none has the old value. */
static _Atomic uint64_t *replace(uint64_t key, uint64_t old, uint64_t new)
{
    size_t index = claims_hash(key, __builtin_ctzll(channel.settings.claim_count));
    _Atomic uint64_t *bucket =
        heap_claims(channel.header, &channel.settings) + index - index % BUCKET_SIZE;
    for (_Atomic uint64_t *claim = bucket; claim < bucket + BUCKET_SIZE; claim++) {
        uint64_t found = atomic_load_explicit(claim, memory_order_relaxed);
        if (found == old && atomic_compare_exchange_strong(claim, &found, new))
            return claim;
    }
    return NULL;
}

bool claims_add(const void *block, struct heap_message *message)
{
    uint64_t key = key_of(block);
    _Atomic uint64_t *claim = replace(key, 0, key);
    if (!claim)
        return false;
    ++*claims_count_for(block);
    message->claim_index = (uint64_t)(claim - heap_claims(channel.header, &channel.settings));
    message->claim_key = key;
    return true;
}

_Atomic uint64_t *claims_doubt(const void *block)
{
    if (!block || !claims_may_have(block) || channel.header->phase == HEAP_OVER)
        return NULL;
    uint64_t key = key_of(block);
    return replace(key, key, key | HEAP_CLAIM_IN_DOUBT);
}

void claims_settle(_Atomic uint64_t *claim, const void *block, bool was_freed)
{
    if (!claim)
        return;
    atomic_store_explicit(claim, was_freed ? 0 : key_of(block), memory_order_release);
    if (was_freed)
        --*claims_count_for(block);
}

void claims_remove(const void *block)
{
    claims_settle(claims_doubt(block), block, true);
}
