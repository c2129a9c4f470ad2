#include "base/table.h"

#include "base/memory.h"

enum {
    FIRST_CAPACITY = 16
};

static void place(struct table *table, struct table_slot entry)
{
    size_t at = table_probe(table, entry.key).at;
    while (table->slots[at].value.number)
        at = (at + 1) & (table->capacity - 1);
    table->slots[at] = entry;
}

struct table table_doubled(const struct table *table)
{
    size_t capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
    struct table doubled = {memory_zeroed(capacity, sizeof *table->slots), table->count, capacity,
                            64 - (unsigned)__builtin_ctzll(capacity)};
    table_each (slot, table)
        place(&doubled, *slot);
    return doubled;
}

void table_add(struct table *table, uint64_t key, union table_value value)
{
    if (!table->slots || table_is_full(table)) {
        struct table doubled = table_doubled(table);
        free(table->slots);
        *table = doubled;
    }
    place(table, (struct table_slot){key, value});
    table->count++;
}

void table_put(struct table *table, uint64_t key, union table_value value)
{
    struct table_probe probe = table_probe(table, key);
    struct table_slot *slot = table_probe_next(&probe);
    if (slot)
        slot->value = value;
    else
        table_add(table, key, value);
}

void table_remove(struct table *table, uint64_t key)
{
    struct table_probe probe = table_probe(table, key);
    struct table_slot *slot = table_probe_next(&probe);
    if (!slot)
        return;
    slot->value.number = 0;
    table->count--;

    /* The entries after the hole may have been displaced past it. */
    for (size_t at = probe.at;; at++) {
        slot = &table->slots[at & (table->capacity - 1)];
        struct table_slot entry = *slot;
        if (!entry.value.number)
            break;
        slot->value.number = 0;
        place(table, entry);
    }
}

void table_deinit(struct table *table)
{
    free(table->slots);
    *table = (struct table){0};
}
