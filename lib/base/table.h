/*
 * The hash table: 64-bit keys to nonzero values, with open addressing. Zeroed is empty.
 *
 * Where the real key fits in 64 bits, use table_get() and table_put(). Where it is longer, store
 * under its hash with table_add() and check each candidate that table_probe_next() yields.
 */
#pragma once

#include "base/str.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

union table_value {
    uint64_t number;
    void *pointer;
};

struct table_slot {
    uint64_t key;
    union table_value value; /* zero in a free slot */
};

struct table {
    struct table_slot *slots;
    size_t count;
    size_t capacity; /* zero or a power of two */
    unsigned shift;
};

struct table_probe {
    const struct table *table;
    uint64_t key;
    size_t at;
};

#define TABLE_NUMBER(value) ((union table_value){.number = (value)})
#define TABLE_POINTER(value) ((union table_value){.pointer = (value)})

static inline uint64_t hash_str(struct str text)
{
    return XXH3_64bits(text.ptr, text.len);
}

/* The hash of a key of several parts: that of those before, and one more. */
static inline uint64_t hash_continue(uint64_t hash, const void *part, size_t size)
{
    return XXH3_64bits_withSeed(part, size, hash);
}

static inline struct table_probe table_probe(const struct table *table, uint64_t key)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    return (struct table_probe){table, key, (key * golden_ratio) >> table->shift};
}

/* The next slot with the probe's key, or NULL. */
static inline struct table_slot *table_probe_next(struct table_probe *probe)
{
    const struct table *table = probe->table;
    if (!table->slots)
        return NULL;
    for (;;) {
        struct table_slot *slot = &table->slots[probe->at++ & (table->capacity - 1)];
        if (!slot->value.number)
            return NULL;
        if (slot->key == probe->key)
            return slot;
    }
}

/* Zero when the key is absent. */
static inline union table_value table_get(const struct table *table, uint64_t key)
{
    struct table_probe probe = table_probe(table, key);
    const struct table_slot *slot = table_probe_next(&probe);
    return slot ? slot->value : TABLE_NUMBER(0);
}

/* Whether one more entry would make it grow. */
static inline bool table_is_full(const struct table *table)
{
    return 8 * table->count >= 5 * table->capacity;
}

/* A copy with twice the room. */
struct table table_doubled(const struct table *table);
/* Adds an entry, beside any others with that key. */
void table_add(struct table *table, uint64_t key, union table_value value);
/* Adds an entry or replaces its value. */
void table_put(struct table *table, uint64_t key, union table_value value);
void table_remove(struct table *table, uint64_t key);
/* Leaves the table empty and usable. */
void table_deinit(struct table *table);

#define table_each(slot, table)                                                                    \
    for (struct table_slot *slot = (table)->slots;                                                 \
         slot && slot != (table)->slots + (table)->capacity; slot++)                               \
        if (slot->value.number)

static inline uint64_t table_key_of_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}
