#include "base/str.h"

#include "base/memory.h"

char *str_dup(struct str text)
{
    char *copy = memory_zeroed(text.len + 1, 1);
    return text.len ? memcpy(copy, text.ptr, text.len) : copy;
}

const char *str_find(struct str text, struct str part)
{
    return text.len && part.len ? memmem(text.ptr, text.len, part.ptr, part.len) : NULL;
}

int str_compare(struct str a, struct str b)
{
    size_t shorter = a.len < b.len ? a.len : b.len;
    int order = shorter ? memcmp(a.ptr, b.ptr, shorter) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

struct str str_basename(struct str path)
{
    const char *slash = str_find_last(path, '/');
    return slash ? str_between(slash + 1, str_end(path)) : path;
}

struct str str_take_until(struct str *text, char separator)
{
    const char *found = str_find_char(*text, separator);
    struct str taken = found ? str_between(text->ptr, found) : *text;
    *text = str_skip(*text, taken.len + 1);
    return taken;
}

struct str str_take_word(struct str *text)
{
    struct str rest = str_trim_left(*text);
    size_t len = 0;
    while (len < rest.len && !char_is_blank(rest.ptr[len]))
        len++;
    *text = str_skip(rest, len);
    return str_head(rest, len);
}

struct str str_drop_word(struct str *text)
{
    struct str rest = str_trim_right(*text);
    size_t start = rest.len;
    while (start > 0 && !char_is_blank(rest.ptr[start - 1]))
        start--;
    *text = str_head(rest, start);
    return str_skip(rest, start);
}

bool str_take_decimal(struct str *text, uint64_t *value)
{
    uint64_t sum = 0;
    size_t len = 0;
    for (; len < text->len && char_is_digit(text->ptr[len]); len++)
        if (__builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, text->ptr[len] - '0', &sum))
            return false;
    if (len == 0)
        return false;
    *text = str_skip(*text, len);
    *value = sum;
    return true;
}

bool str_take_hex(struct str *text, uint64_t *value)
{
    uint64_t sum = 0;
    size_t len = 0;
    for (; len < text->len && char_hex_rank(text->ptr[len]); len++) {
        if (sum >> 60)
            return false;
        sum = sum << 4 | (char_hex_rank(text->ptr[len]) - 1);
    }
    if (len == 0)
        return false;
    *text = str_skip(*text, len);
    *value = sum;
    return true;
}

bool str_to_decimal(struct str text, uint64_t *value)
{
    return str_take_decimal(&text, value) && text.len == 0;
}

bool str_take_seconds(struct str *text, uint64_t *time_ns)
{
    struct str rest = *text;
    uint64_t seconds = 0;
    if (!str_take_decimal(&rest, &seconds) && !(rest.len > 1 && rest.ptr[0] == '.'))
        return false;
    if (seconds >= UINT64_MAX / NS_PER_S)
        return false;
    *time_ns = seconds * NS_PER_S;
    if (str_take(&rest, STR("."))) {
        for (uint64_t place = NS_PER_S / 10; rest.len && char_is_digit(*rest.ptr); place /= 10) {
            *time_ns += place * (uint64_t)(*rest.ptr - '0');
            rest = str_skip(rest, 1);
        }
    }
    *text = rest;
    return true;
}

uint64_t str_to_time_unit_ns(struct str text)
{
    static const struct {
        const char *name;
        uint64_t ns;
    } units[] = {{"ns", 1},
                 {"us", NS_PER_US},
                 {"ms", NS_PER_MS},
                 {"s", NS_PER_S},
                 {"m", 60 * NS_PER_S},
                 {"h", 3600 * NS_PER_S},
                 {"d", 86400 * NS_PER_S}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (str_equal(text, str_from(units[i].name)))
            return units[i].ns;
    return 0;
}
