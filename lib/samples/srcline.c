#include "samples/srcline.h"

#include "base/text.h"

/* "# a.c:1" reads as a comment, "face it.c:1" as a frame, and "/a 1.000000: b.c:1" as a header. */
static bool would_mislead(struct str srcline, size_t at, size_t leading_hex_digits)
{
    if (srcline.ptr[at] == ' ')
        return at == leading_hex_digits || srcline.ptr[at - 1] == ':';
    return at == 0 && srcline.ptr[at] == '#';
}

void srcline_add_printable(struct buffer *out, struct str srcline)
{
    size_t digits = 0, done = 0;
    while (digits < srcline.len && char_hex_rank(srcline.ptr[digits]))
        digits++;
    for (size_t at = 0; at < srcline.len; at++) {
        if (!would_mislead(srcline, at, digits))
            continue;
        text_add_printable(out, str_skip(str_head(srcline, at), done));
        text_add_escape(out, srcline.ptr[at]);
        done = at + 1;
    }
    text_add_printable(out, str_skip(srcline, done));
}

bool srcline_split(struct str srcline, struct str *file, uint64_t *line)
{
    const char *colon = str_find_last(srcline, ':');
    uint64_t number;
    if (!colon || !str_to_decimal(str_between(colon + 1, str_end(srcline)), &number) || !number)
        return false;
    *file = str_between(srcline.ptr, colon);
    *line = number;
    return true;
}

void srcline_add_plain_file(struct buffer *out, struct str file)
{
    const size_t escape_len = strlen("\\xNN");
    while (file.len) {
        struct str digits = str_head(file, escape_len);
        uint64_t code;
        bool is_escape = str_take(&digits, STR("\\x")) && str_take_hex(&digits, &code) &&
                         code >= ' ' && code <= '~';
        buffer_add_char(out, (char)(is_escape ? (char)code : file.ptr[0]));
        file = str_skip(file, is_escape ? escape_len : 1);
    }
}
