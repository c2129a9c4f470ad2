#include "base/buffer.h"

#include <stdio.h>

enum {
    MOST_DIGITS = 20
};

void buffer_fill(struct buffer *buffer, char c, size_t count)
{
    memset(buffer_reserve(buffer, count), c, count);
    buffer->len += count;
}

static void add_padded(struct buffer *buffer, struct str text, size_t width, char pad)
{
    if (width > text.len)
        buffer_fill(buffer, pad, width - text.len);
    buffer_add_str(buffer, text);
}

void buffer_add_aligned(struct buffer *buffer, struct str text, size_t width)
{
    add_padded(buffer, text, width, ' ');
}

static inline void add_number(struct buffer *buffer, uint64_t value, unsigned base, size_t width,
                              char pad)
{
    char digits[MOST_DIGITS];
    char *first = digits + sizeof digits;
    do {
        *--first = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    add_padded(buffer, str_between(first, digits + sizeof digits), width, pad);
}

void buffer_add_decimal(struct buffer *buffer, uint64_t value, size_t width, char pad)
{
    add_number(buffer, value, 10, width, pad);
}

void buffer_add_hex(struct buffer *buffer, uint64_t value, size_t width)
{
    add_number(buffer, value, 16, width, ' ');
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
    for (size_t room = 128;;) {
        va_list copy;
        va_copy(copy, arguments);
        int len = vsnprintf(buffer_reserve(buffer, room), room, format, copy);
        va_end(copy);
        if (len < 0)
            out_of_memory();
        if ((size_t)len < room) {
            buffer->len += (size_t)len;
            return;
        }
        room = (size_t)len + 1;
    }
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void buffer_add_seconds(struct buffer *buffer, uint64_t time_ns)
{
    buffer_printf(buffer, "%ju.%09ju", (uintmax_t)(time_ns / NS_PER_S),
                  (uintmax_t)(time_ns % NS_PER_S));
}

void buffer_consume(struct buffer *buffer, size_t size)
{
    buffer->len -= size;
    if (size && buffer->len)
        memmove(buffer->bytes, buffer->bytes + size, buffer->len);
}

char *buffer_cstr(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->bytes;
}

void buffer_deinit(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
