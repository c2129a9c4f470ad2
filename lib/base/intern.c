#include "base/intern.h"

#include "base/text.h"

static uint32_t find(const struct interner *interner, struct str text, uint64_t hash)
{
    struct table_probe probe = table_probe(&interner->ids, hash);
    for (const struct table_slot *slot; (slot = table_probe_next(&probe));) {
        uint32_t id = (uint32_t)slot->value.number - 1;
        if (str_equal(interner_text(interner, id), text))
            return id;
    }
    return INTERN_ABSENT;
}

uint32_t interner_find(const struct interner *interner, struct str text)
{
    return find(interner, text, hash_str(text));
}

uint32_t intern(struct interner *interner, struct str text)
{
    uint64_t hash = hash_str(text);
    uint32_t id = find(interner, text, hash);
    if (id != INTERN_ABSENT)
        return id;
    id = interner_count(interner);
    array_push(&interner->strings, arena_copy(&interner->arena, text));
    table_add(&interner->ids, hash, TABLE_NUMBER((uint64_t)id + 1));
    return id;
}

static int compare_ids(const void *a, const void *b, void *interner)
{
    return str_compare(interner_text(interner, *(const uint32_t *)a),
                       interner_text(interner, *(const uint32_t *)b));
}

uint32_t *interner_sorted_ids(const struct interner *interner)
{
    uint32_t count = interner_count(interner);
    uint32_t *ids = memory_resize(NULL, count, sizeof *ids);
    for (uint32_t id = 0; id < count; id++)
        ids[id] = id;
    qsort_r(ids, count, sizeof *ids, compare_ids, (void *)interner);
    return ids;
}

void interner_deinit(struct interner *interner)
{
    table_deinit(&interner->ids);
    array_deinit(&interner->strings);
    arena_deinit(&interner->arena);
}

struct str intern_printable(struct interner *interner, struct str text)
{
    SCOPED_BUFFER(printable);
    text_add_printable(&printable, text);
    return intern_text(interner, buffer_str(&printable));
}
