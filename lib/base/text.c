#include "base/text.h"

#include "base/scan.h"

/* The length of the printable UTF-8 character that `text` starts with, or 0 if it is not one. */
static size_t printable_length(struct str text)
{
    static const uint32_t least_of_length[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    unsigned char lead = text.len ? (unsigned char)text.ptr[0] : 0;
    if (lead < 0x80)
        return lead >= ' ' && lead != 0x7f;

    size_t len = (size_t)__builtin_clz(~((unsigned)lead << 24));
    if (len < 2 || len > 4 || len > text.len)
        return 0;
    uint32_t code = lead & (0x7fU >> len);
    for (size_t i = 1; i < len; i++) {
        if (!text_is_continuation(text.ptr[i]))
            return 0;
        code = code << 6 | ((unsigned char)text.ptr[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    bool barred_from_xml = code == 0xfffe || code == 0xffff;
    return code < least_of_length[len] || code > 0x10ffff || surrogate || barred_from_xml ? 0 : len;
}

void text_add_escape(struct buffer *out, char c)
{
    buffer_printf(out, "\\x%02x", (unsigned char)c);
}

void text_add_printable(struct buffer *out, struct str text)
{
    while (text.len) {
        size_t run = scan_printable_ascii(text);
        for (size_t len; (len = printable_length(str_skip(text, run)));)
            run += len;
        buffer_add(out, text.ptr, run);
        if (run < text.len)
            text_add_escape(out, text.ptr[run]);
        text = str_skip(text, run + 1);
    }
}

uint32_t text_take_code_point(struct str *text)
{
    uint32_t code = (unsigned char)text->ptr[0];
    size_t len = 1;
    if (code >= 0x80) {
        for (code &= 0x7fU >> __builtin_clz(~(code << 24));
             len < text->len && text_is_continuation(text->ptr[len]); len++)
            code = code << 6 | ((unsigned char)text->ptr[len] & 0x3fU);
    }
    *text = str_skip(*text, len);
    return code;
}

/* Not wcwidth(), so that the result does not depend on the locale. */
static size_t take_columns(struct str *text)
{
    const uint32_t first_wide = 0x2e80;
    return text_take_code_point(text) >= first_wide ? 2 : 1;
}

size_t text_columns(struct str text)
{
    size_t columns = 0;
    while (text.len)
        columns += take_columns(&text);
    return columns;
}

struct str text_fit(struct str text, size_t columns)
{
    struct str rest = text;
    size_t len = 0;
    for (size_t used = 0; rest.len && (used += take_columns(&rest)) <= columns;)
        len = text.len - rest.len;
    return str_head(text, len);
}

void text_add_grouped(struct buffer *out, unsigned __int128 value)
{
    unsigned groups[13]; /* 2^128 has 39 digits */
    size_t count = 0;
    do {
        groups[count++] = (unsigned)(value % 1000);
        value /= 1000;
    } while (value);
    buffer_add_decimal(out, groups[--count], 0, ' ');
    while (count > 0) {
        buffer_add_char(out, ',');
        buffer_add_decimal(out, groups[--count], 3, '0');
    }
}

void text_add_quoted(struct buffer *out, struct str text)
{
    SCOPED_BUFFER(printable);
    text_add_printable(&printable, text);
    buffer_add_char(out, '"');
    for (size_t i = 0; i < printable.len; i++) {
        if (char_is_one_of(printable.bytes[i], "\"\\"))
            buffer_add_char(out, '\\');
        buffer_add_char(out, printable.bytes[i]);
    }
    buffer_add_char(out, '"');
}

void text_add_code_point(struct buffer *out, uint32_t code_point)
{
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    const unsigned bits = 6;
    unsigned more =
        (unsigned)((code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000));
    buffer_add_char(out, (char)(leads[more] | code_point >> bits * more));
    while (more--)
        buffer_add_char(out, (char)(0x80 | (code_point >> bits * more & 0x3f)));
}
