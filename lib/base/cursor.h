/*
 * The bounds-checked reader of all binary input, in the host's byte order and at any alignment.
 *
 * A read past the end yields zeros and sets `overrun`, which stays set. So decode a whole
 * structure, then check once.
 */
#pragma once

#include "base/str.h"

struct cursor {
    struct str rest;
    bool overrun;
};

static inline struct cursor cursor_over(struct str bytes)
{
    return (struct cursor){bytes, false};
}

static inline struct str cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (size > cursor->rest.len) {
        cursor->overrun = true;
        cursor->rest.len = 0;
        return STR("");
    }
    struct str taken = str_head(cursor->rest, size);
    cursor->rest = str_skip(cursor->rest, size);
    return taken;
}

static inline struct str cursor_array(struct cursor *cursor, uint64_t count, size_t item_size)
{
    uint64_t size;
    return cursor_bytes(cursor,
                        __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

static inline void cursor_copy(struct cursor *cursor, void *into, size_t size)
{
    struct str taken = cursor_bytes(cursor, size);
    if (size && taken.len == size)
        memcpy(into, taken.ptr, size);
    else
        memset(into, 0, size);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    uint32_t value;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    uint64_t value;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

/* Unsigned LEB128, as buffer_add_varint() writes it. Bits beyond 64 are an overrun. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    const uint8_t more = 0x80;
    uint64_t value = 0;
    uint8_t byte = more;
    for (unsigned shift = 0; byte & more && shift < 64; shift += 7) {
        cursor_copy(cursor, &byte, sizeof byte);
        value |= (uint64_t)(byte & ~more) << shift;
    }
    cursor->overrun |= byte & more;
    return value;
}

/* Text in a field of `size` bytes, up to its first NUL. */
static inline struct str cursor_text(struct cursor *cursor, uint64_t size)
{
    struct str field = cursor_bytes(cursor, size);
    return str_take_until(&field, '\0');
}

/* Text that ends at a NUL, which is consumed too. */
static inline struct str cursor_string(struct cursor *cursor)
{
    const char *nul = str_find_char(cursor->rest, '\0');
    return cursor_text(cursor, nul ? (uint64_t)(nul - cursor->rest.ptr) + 1 : UINT64_MAX);
}

/* Item `index` of an array of u64, or 0 past its end. */
static inline uint64_t bytes_u64_at(struct str array, size_t index)
{
    struct cursor cursor = cursor_over(str_skip(array, index * sizeof(uint64_t)));
    return cursor_u64(&cursor);
}
