#include "base/shared_table.h"

#include "base/memory.h"

static void put_in_new_slots(struct shared_table *shared, uint64_t key, union table_value value)
{
    struct shared_slots *larger = memory_new(struct shared_slots);
    larger->outgrown = shared->slots;
    if (larger->outgrown)
        larger->table = table_doubled(&larger->outgrown->table);
    table_put(&larger->table, key, value);
    shared->slots = larger;
}

static void put_in_place(struct table *table, uint64_t key, union table_value value)
{
    struct table_slot *slot;
    size_t at = table_probe(table, key).at;
    do
        slot = &table->slots[at++ & (table->capacity - 1)];
    while (slot->value.number && slot->key != key);
    if (!slot->value.number) {
        slot->key = key;
        table->count++;
    }
    __atomic_store_n(&slot->value.number, value.number, __ATOMIC_RELEASE);
}

void shared_table_put(struct shared_table *shared, uint64_t key, union table_value value)
{
    pthread_mutex_lock(&shared->put_lock);
    struct shared_slots *slots = shared->slots;
    if (!slots || table_is_full(&slots->table))
        put_in_new_slots(shared, key, value);
    else
        put_in_place(&slots->table, key, value);
    pthread_mutex_unlock(&shared->put_lock);
}

static void free_slots(struct shared_slots *slots)
{
    while (slots) {
        struct shared_slots *outgrown = slots->outgrown;
        table_deinit(&slots->table);
        free(slots);
        slots = outgrown;
    }
}

const struct table *shared_table_settle(struct shared_table *shared)
{
    static const struct table empty;
    struct shared_slots *slots = shared->slots;
    if (!slots)
        return &empty;
    free_slots(slots->outgrown);
    slots->outgrown = NULL;
    return &slots->table;
}

void shared_table_deinit(struct shared_table *shared)
{
    free_slots(shared->slots);
    shared->slots = NULL;
}
