/*
 * The one printer of tables, a cell at a time. Columns are either aligned, for people, or joined by
 * a separator, for scripts. No line ends in padding.
 */
#pragma once

#include "base/buffer.h"

/* How a column looks when aligned. A cell that is too wide pushes the rest along. */
struct column {
    const char *title;
    size_t gap; /* the spaces before it */
    size_t width;
    enum {
        ALIGN_LEFT,
        ALIGN_RIGHT
    } alignment;
    const char *unit; /* follows each figure; may be NULL */
};

/* Set the first group and zero the rest. */
struct columns {
    struct buffer *out;
    const char *separator;     /* NULL to align */
    const struct column *each; /* used only to align; ends with one that has no title */
    bool widths_are_bytes;     /* as with printf; otherwise they are what a terminal shows */

    size_t next;    /* the column of the next cell */
    size_t padding; /* owed by the last cell */
    bool in_comment;
    size_t comment_start;
};

/* `text` is printable. As in perf, a separator in it becomes a dot, so that a script can split. */
void columns_add_text(struct columns *columns, struct str text);
/* These two are written as they are, with the column's unit if aligned. */
void columns_add_count(struct columns *columns, uint64_t count);
PRINTF_LIKE(2) void columns_add_figure(struct columns *columns, const char *format, ...);
/* Starts a cell that is never padded, and returns the buffer to append it to. */
struct buffer *columns_open_cell(struct columns *columns);
void columns_end_row(struct columns *columns);

/* Makes the next row start with #. When aligned, that takes the place of its first space. */
void columns_begin_comment(struct columns *columns);
/* A row of the columns' titles. */
void columns_add_titles(struct columns *columns);
/* A comment that names the separated columns; `names` has spaces between them. */
void columns_add_names(struct columns *columns, const char *names);
