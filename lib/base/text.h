/* Names come from anywhere. These make them fit to show without changing what is already so. */
#pragma once

#include "base/buffer.h"

#define BYTE_ORDER_MARK STR("\xef\xbb\xbf")

/* Appends `text`, with control characters and invalid UTF-8 spelt as \xNN. */
void text_add_printable(struct buffer *out, struct str text);
/* Appends \xNN for one byte. */
void text_add_escape(struct buffer *out, char c);
/* As text_add_printable(), in double quotes, with " and \ escaped, as JSON has a string. */
void text_add_quoted(struct buffer *out, struct str text);
/* These three take printable text. */
uint32_t text_take_code_point(struct str *text);
/* The reverse. */
void text_add_code_point(struct buffer *out, uint32_t code_point);
/* How many columns it fills; East Asian characters and emoji fill two. */
size_t text_columns(struct str text);
/* As much of its start as fills no more than `columns`. */
struct str text_fit(struct str text, size_t columns);

/* Appends "12,345". */
void text_add_grouped(struct buffer *out, unsigned __int128 value);

static inline const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static inline bool text_is_continuation(char c)
{
    return ((unsigned char)c & 0xc0) == 0x80;
}
