#include "base/arena.h"

#include "base/memory.h"

#include <sys/param.h>

struct arena_chunk {
    struct arena_chunk *next;
    uint64_t bytes[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
    size = roundup(MAX(size, 1), sizeof(uint64_t));
    if (size > arena->left) {
        size_t room = MAX(size, MIN(MAX(arena->size, 4 * KIB), 8 * MIB));
        struct arena_chunk *chunk = memory_resize(NULL, 1, sizeof *chunk + room);
        chunk->next = arena->chunks;
        *arena = (struct arena){chunk, (char *)chunk->bytes, room, arena->size + room};
    }
    void *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memory;
}

struct str arena_copy(struct arena *arena, struct str text)
{
    char *copy = arena_alloc(arena, text.len + 1);
    if (text.len)
        memcpy(copy, text.ptr, text.len);
    copy[text.len] = '\0';
    return (struct str){copy, text.len};
}

void arena_deinit(struct arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        free(chunk);
    }
    *arena = (struct arena){0};
}
