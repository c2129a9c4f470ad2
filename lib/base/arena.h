/* Memory that is handed out piecemeal, never moves, and is released at once. Zeroed is empty. */
#pragma once

#include "base/str.h"

struct arena {
    struct arena_chunk *chunks;
    char *next;
    size_t left;
    size_t size; /* of all chunks */
};

/* Aligned for pointers and 64-bit integers; not initialised. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* The copy is followed by a NUL. */
struct str arena_copy(struct arena *arena, struct str text);
/* Leaves the arena empty and usable. */
void arena_deinit(struct arena *arena);
