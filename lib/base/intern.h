/*
 * Gives each distinct byte string a dense id, counted from 0, and keeps one copy of it. The copies
 * are NUL-terminated, 8-byte aligned and never move. Zeroed is empty.
 */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/table.h"

struct interner {
    struct table ids;
    ARRAY(struct str) strings;
    struct arena arena;
};

struct hashed_str {
    struct str text;
    uint64_t hash; /* hash_str() of it */
};

#define INTERN_ABSENT UINT32_MAX

uint32_t intern(struct interner *interner, struct str text);
/* As intern() of each, but with their cache misses overlapped. */
void intern_all(struct interner *interner, const struct hashed_str *texts, size_t count,
                uint32_t *ids);
/* The id, or INTERN_ABSENT. */
uint32_t interner_find(const struct interner *interner, struct str text);

static inline struct str interner_text(const struct interner *interner, uint32_t id)
{
    return interner->strings.items[id];
}

static inline uint32_t interner_count(const struct interner *interner)
{
    return (uint32_t)interner->strings.count;
}

/* The lasting copy of `text`. */
static inline struct str intern_text(struct interner *interner, struct str text)
{
    return interner_text(interner, intern(interner, text));
}

/* The lasting copy of `text` as text_add_printable() spells it. */
struct str intern_printable(struct interner *interner, struct str text);

/* All ids, in the bytewise order of their strings. The caller frees the result. */
uint32_t *interner_sorted_ids(const struct interner *interner);
void interner_deinit(struct interner *interner);
