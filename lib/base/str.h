/* A view of bytes that someone else owns. Not NUL-terminated, not assumed to be valid UTF-8. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct str {
    const char *ptr;
    size_t len;
};

#define STR(literal) ((struct str){"" literal, sizeof(literal) - 1})
/* The two arguments of "%.*s". */
#define STR_ARG(text) (int)(text).len, (text).len ? (text).ptr : ""

static inline struct str str_from(const char *text)
{
    return (struct str){text, strlen(text)};
}

static inline struct str str_between(const char *begin, const char *end)
{
    return (struct str){begin, (size_t)(end - begin)};
}

static inline const char *str_end(struct str text)
{
    return text.len ? text.ptr + text.len : text.ptr;
}

static inline struct str str_head(struct str text, size_t len)
{
    return (struct str){text.ptr, len < text.len ? len : text.len};
}

static inline struct str str_skip(struct str text, size_t len)
{
    return len < text.len ? (struct str){text.ptr + len, text.len - len}
                          : (struct str){str_end(text), 0};
}

static inline bool str_equal(struct str a, struct str b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool str_starts(struct str text, struct str prefix)
{
    return str_equal(str_head(text, prefix.len), prefix);
}

static inline bool str_ends(struct str text, struct str suffix)
{
    return text.len >= suffix.len && str_equal(str_skip(text, text.len - suffix.len), suffix);
}

/* The take and drop functions shorten `text` if, and only if, they succeed. */
static inline bool str_take(struct str *text, struct str prefix)
{
    bool found = str_starts(*text, prefix);
    if (found)
        *text = str_skip(*text, prefix.len);
    return found;
}

static inline bool str_drop(struct str *text, struct str suffix)
{
    bool found = str_ends(*text, suffix);
    if (found)
        text->len -= suffix.len;
    return found;
}

static inline bool char_is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static inline bool char_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* A hex digit's value plus one, or 0. Comparisons would mispredict on every address. */
static inline unsigned char_hex_rank(char c)
{
    static const uint8_t ranks[UINT8_MAX + 1] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['a'] = 11,
        12,        13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16};
    return ranks[(uint8_t)c];
}

/* Whether it can be part of an identifier. */
static inline bool char_is_word(char c)
{
    return char_is_digit(c) || ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c == '_';
}

static inline bool char_is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static inline struct str str_trim_left(struct str text)
{
    while (text.len && char_is_blank(*text.ptr)) {
        text.ptr++;
        text.len--;
    }
    return text;
}

static inline struct str str_trim_right(struct str text)
{
    while (text.len && char_is_blank(text.ptr[text.len - 1]))
        text.len--;
    return text;
}

static inline struct str str_trim(struct str text)
{
    return str_trim_right(str_trim_left(text));
}

static inline const char *str_find_char(struct str text, char c)
{
    return text.len ? memchr(text.ptr, c, text.len) : NULL;
}

static inline const char *str_find_last(struct str text, char c)
{
    return text.len ? memrchr(text.ptr, c, text.len) : NULL;
}

const char *str_find(struct str text, struct str part);
/* A NUL-terminated copy, which the caller frees. */
char *str_dup(struct str text);
/* Bytewise order, as memcmp(). */
int str_compare(struct str a, struct str b);
/* What follows the last slash. */
struct str str_basename(struct str path);

/* Takes what precedes `separator`, and the separator. All of `text` if there is none. */
struct str str_take_until(struct str *text, char separator);
/* Takes the first, or drops the last, blank-separated word. Empty when there is none. */
struct str str_take_word(struct str *text);
struct str str_drop_word(struct str *text);

/* These fail when there is no digit, and on overflow. */
bool str_take_decimal(struct str *text, uint64_t *value);
bool str_take_hex(struct str *text, uint64_t *value);
/* The whole of `text` must be the number. */
bool str_to_decimal(struct str text, uint64_t *value);
/* "12", "12.5" or "12.000000001", as nanoseconds. */
bool str_take_seconds(struct str *text, uint64_t *time_ns);
/* The length of "ns", "us", "ms", "s", "m", "h" or "d"; 0 for any other text. */
uint64_t str_to_time_unit_ns(struct str text);

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)
