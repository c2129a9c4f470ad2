/* Growable bytes, with the formatting that hot paths cannot leave to printf. Zeroed is empty. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "base/str.h"

#include <stdarg.h>

struct buffer {
    char *bytes;
    size_t len, capacity;
};

/* Room for `size` more bytes, which the caller fills before it adds them to `len`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t size)
{
    buffer->bytes = array_grow(buffer->bytes, &buffer->capacity, buffer->len + size, 1);
    return buffer->bytes + buffer->len;
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(buffer_reserve(buffer, size), bytes, size);
    buffer->len += size;
}

static inline void buffer_add_str(struct buffer *buffer, struct str text)
{
    buffer_add(buffer, text.ptr, text.len);
}

static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

static inline void buffer_add_char(struct buffer *buffer, char c)
{
    buffer_add(buffer, &c, 1);
}

static inline void buffer_add_u32(struct buffer *buffer, uint32_t value)
{
    buffer_add(buffer, &value, sizeof value);
}

static inline void buffer_add_u64(struct buffer *buffer, uint64_t value)
{
    buffer_add(buffer, &value, sizeof value);
}

/* Seven bits in each byte, the lowest first. The top bit says that more follow. */
static inline void buffer_add_varint(struct buffer *buffer, uint64_t value)
{
    for (; value > INT8_MAX; value >>= 7)
        buffer_add_char(buffer, (char)(value | 0x80));
    buffer_add_char(buffer, (char)value);
}

static inline struct str buffer_str(const struct buffer *buffer)
{
    return (struct str){buffer->bytes, buffer->len};
}

static inline void buffer_swap(struct buffer *a, struct buffer *b)
{
    struct buffer old_a = *a;
    *a = *b;
    *b = old_a;
}

void buffer_fill(struct buffer *buffer, char c, size_t count);
/* Each is right-aligned in `width` columns, padded with `pad` or with spaces. */
void buffer_add_decimal(struct buffer *buffer, uint64_t value, size_t width, char pad);
void buffer_add_hex(struct buffer *buffer, uint64_t value, size_t width);
void buffer_add_aligned(struct buffer *buffer, struct str text, size_t width);
/* With nine decimals, as str_take_seconds() reads them. */
void buffer_add_seconds(struct buffer *buffer, uint64_t time_ns);
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments);

/* Removes the first `size` bytes. */
void buffer_consume(struct buffer *buffer, size_t size);
/* The contents, NUL-terminated until the next change. */
char *buffer_cstr(struct buffer *buffer);
void buffer_deinit(struct buffer *buffer);

/* Declares a buffer that is released when it goes out of scope. */
#define SCOPED_BUFFER(name) struct buffer name __attribute__((cleanup(buffer_deinit))) = {0}
