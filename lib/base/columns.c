#include "base/columns.h"

#include "base/text.h"

struct buffer *columns_open_cell(struct columns *columns)
{
    if (!columns->separator)
        buffer_fill(columns->out, ' ', columns->padding + columns->each[columns->next].gap);
    else if (columns->next)
        buffer_add_text(columns->out, columns->separator);
    columns->padding = 0;
    columns->next++;
    return columns->out;
}

/* The cell is what was appended from `start` on, and fills `filled` of its column's width. */
static void align_cell(struct columns *columns, size_t start, size_t filled)
{
    const struct column *column = &columns->each[columns->next - 1];
    struct buffer *out = columns->out;
    size_t padding = column->width > filled ? column->width - filled : 0;
    if (column->alignment == ALIGN_LEFT) {
        columns->padding = padding;
        return;
    }
    buffer_reserve(out, padding);
    memmove(out->bytes + start + padding, out->bytes + start, out->len - start);
    memset(out->bytes + start, ' ', padding);
    out->len += padding;
}

static void add_without_separator(struct buffer *out, struct str text, struct str separator)
{
    for (const char *found; (found = str_find(text, separator));) {
        buffer_add_str(out, str_between(text.ptr, found));
        buffer_add_char(out, '.');
        text = str_between(found + separator.len, str_end(text));
    }
    buffer_add_str(out, text);
}

void columns_add_text(struct columns *columns, struct str text)
{
    struct buffer *out = columns_open_cell(columns);
    if (columns->separator) {
        add_without_separator(out, text, str_from(columns->separator));
        return;
    }
    size_t start = out->len;
    buffer_add_str(out, text);
    align_cell(columns, start, columns->widths_are_bytes ? text.len : text_columns(text));
}

static void end_figure(struct columns *columns, size_t start)
{
    if (columns->separator)
        return;
    const char *unit = columns->each[columns->next - 1].unit;
    if (unit)
        buffer_add_text(columns->out, unit);
    align_cell(columns, start, columns->out->len - start);
}

void columns_add_count(struct columns *columns, uint64_t count)
{
    size_t start = columns_open_cell(columns)->len;
    buffer_add_decimal(columns->out, count, 0, ' ');
    end_figure(columns, start);
}

void columns_add_figure(struct columns *columns, const char *format, ...)
{
    size_t start = columns_open_cell(columns)->len;
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(columns->out, format, arguments);
    va_end(arguments);
    end_figure(columns, start);
}

void columns_end_row(struct columns *columns)
{
    buffer_add_char(columns->out, '\n');
    if (columns->in_comment)
        columns->out->bytes[columns->comment_start] = '#';
    columns->in_comment = false;
    columns->next = columns->padding = 0;
}

void columns_begin_comment(struct columns *columns)
{
    columns->in_comment = true;
    columns->comment_start = columns->out->len;
    if (columns->separator)
        buffer_add_text(columns->out, "# ");
}

void columns_add_titles(struct columns *columns)
{
    for (const struct column *column = columns->each; column->title; column++) {
        struct str title = str_from(column->title);
        columns_add_text(columns, columns->separator ? str_trim(title) : title);
    }
    columns_end_row(columns);
}

void columns_add_names(struct columns *columns, const char *names)
{
    columns_begin_comment(columns);
    for (struct str rest = str_from(names); rest.len;)
        buffer_add_str(columns_open_cell(columns), str_take_word(&rest));
    columns_end_row(columns);
}
