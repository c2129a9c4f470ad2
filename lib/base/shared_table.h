/*
 * A table that any number of threads may read and add to at once. Reading takes no lock and writes
 * nothing. Whatever a thread did before it put a value is seen by those that get it.
 *
 * Zeroed is empty, as a zeroed mutex is unlocked in both glibc and musl.
 */
#pragma once

#include "base/table.h"

#include <pthread.h>
#include <stdatomic.h>

/* A reader may still be in the slots that a table has outgrown, so those are kept. */
struct shared_slots {
    struct table table;
    struct shared_slots *outgrown;
};

struct shared_table {
    pthread_mutex_t put_lock;
    struct shared_slots *_Atomic slots;
};

/* Zero when the key is absent. */
static inline union table_value shared_table_get(const struct shared_table *shared, uint64_t key)
{
    const struct shared_slots *slots = atomic_load_explicit(&shared->slots, memory_order_acquire);
    if (!slots)
        return TABLE_NUMBER(0);
    const struct table *table = &slots->table;
    for (size_t at = table_probe(table, key).at;; at++) {
        const struct table_slot *slot = &table->slots[at & (table->capacity - 1)];
        uint64_t value = __atomic_load_n(&slot->value.number, __ATOMIC_ACQUIRE);
        if (!value || slot->key == key)
            return TABLE_NUMBER(value);
    }
}

/* Adds an entry or replaces its value. */
void shared_table_put(struct shared_table *shared, uint64_t key, union table_value value);

/* These are for when no other thread is using it. */

/* Frees the slots that it has outgrown. Its entries are valid until the next put. */
const struct table *shared_table_settle(struct shared_table *shared);
/* Leaves it empty and usable. */
void shared_table_deinit(struct shared_table *shared);
