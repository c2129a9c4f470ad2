#include "base/intern.h"

#include "base/scan.h"
#include "base/text.h"

#include <sys/param.h>

/* How many texts intern_all() looks up side by side. */
#define GROUP_SIZE 64

/* All that a lookup needs is in one place, since it is cache misses that it spends its time on. */
struct entry {
    uint32_t id, len;
    char text[];
};

static inline bool is_entry_of(const struct entry *entry, struct str text)
{
    return entry->len == text.len && scan_equal(entry->text, text.ptr, text.len);
}

static inline uint32_t find(const struct interner *interner, struct str text, uint64_t hash)
{
    struct table_probe probe = table_probe(&interner->ids, hash);
    for (const struct table_slot *slot; (slot = table_probe_next(&probe));) {
        const struct entry *entry = slot->value.pointer;
        if (is_entry_of(entry, text))
            return entry->id;
    }
    return INTERN_ABSENT;
}

uint32_t interner_find(const struct interner *interner, struct str text)
{
    return find(interner, text, hash_str(text));
}

static inline uint32_t find_or_add(struct interner *interner, struct str text, uint64_t hash)
{
    uint32_t id = find(interner, text, hash);
    if (id != INTERN_ABSENT)
        return id;
    struct entry *entry = arena_alloc(&interner->arena, sizeof *entry + text.len + 1);
    *entry = (struct entry){interner_count(interner), (uint32_t)text.len};
    if (text.len)
        memcpy(entry->text, text.ptr, text.len);
    entry->text[text.len] = '\0';
    array_push(&interner->strings, (struct str){entry->text, text.len});
    table_add(&interner->ids, hash, TABLE_POINTER(entry));
    return entry->id;
}

uint32_t intern(struct interner *interner, struct str text)
{
    return find_or_add(interner, text, hash_str(text));
}

/* Each pass starts the loads that the next one needs. */
static void intern_group(struct interner *interner, const struct hashed_str *texts, size_t count,
                         uint32_t *ids)
{
    const struct table *table = &interner->ids;
    for (size_t i = 0; i < count && table->slots; i++) {
        __builtin_prefetch(&table->slots[table_probe(table, texts[i].hash).at]);
        __builtin_prefetch(texts[i].text.ptr);
        __builtin_prefetch(str_end(texts[i].text));
    }
    const struct entry *likely[GROUP_SIZE];
    for (size_t i = 0; i < count; i++) {
        likely[i] = table_get(table, texts[i].hash).pointer;
        if (likely[i]) {
            __builtin_prefetch(likely[i]);
            __builtin_prefetch(likely[i]->text + texts[i].text.len);
        }
    }
    for (size_t i = 0; i < count; i++)
        ids[i] = likely[i] && is_entry_of(likely[i], texts[i].text)
                     ? likely[i]->id
                     : find_or_add(interner, texts[i].text, texts[i].hash);
}

void intern_all(struct interner *interner, const struct hashed_str *texts, size_t count,
                uint32_t *ids)
{
    for (size_t done = 0; done < count; done += GROUP_SIZE)
        intern_group(interner, texts + done, MIN(count - done, GROUP_SIZE), ids + done);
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
