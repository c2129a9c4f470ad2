#include "event/trace_format.h"

enum {
    MOST_PIECES = 1024,
    MOST_FLAGS = 5,
};

static struct str take_span(struct str *text, const char *set)
{
    size_t len = 0;
    while (len < text->len && char_is_one_of(text->ptr[len], set))
        len++;
    struct str span = str_head(*text, len);
    *text = str_skip(*text, len);
    return span;
}

static bool take_one_of(struct str *text, const char *set)
{
    bool found = text->len && char_is_one_of(*text->ptr, set);
    *text = str_skip(*text, found);
    return found;
}

static bool take_argument(struct trace_format *format, struct str *arguments, uint32_t *node)
{
    return trace_take_token(arguments, ",") &&
           trace_expression_parse(&format->arguments, arguments, node);
}

static bool take_amount(struct trace_format *format, struct str *text, struct str *arguments,
                        struct trace_amount *amount)
{
    if (str_take(text, STR("*")))
        return take_argument(format, arguments, &amount->argument);
    uint64_t number;
    if (str_take_decimal(text, &number))
        amount->fixed = number < INT32_MAX ? (int)number : INT32_MAX;
    return true;
}

static unsigned take_integer_size(struct str *text, unsigned long_size)
{
    if (str_take(text, STR("hh")))
        return sizeof(uint8_t);
    if (str_take(text, STR("h")))
        return sizeof(uint16_t);
    if (str_take(text, STR("ll")) || str_take(text, STR("L")))
        return sizeof(uint64_t);
    return take_one_of(text, "lzZt") ? long_size : sizeof(uint32_t);
}

/* The letters after "%p" that we know. Others stay as text, after the pointer's value. */
static struct str take_pointer_suffix(struct str *text)
{
    struct str rest = *text;
    if (take_one_of(&rest, "Ii")) {
        if (!take_one_of(&rest, "46S"))
            return STR("");
        take_span(&rest, "pfschnlb");
    } else if (take_one_of(&rest, "Mm")) {
        take_one_of(&rest, "RF");
    } else if (take_one_of(&rest, "U")) {
        take_one_of(&rest, "LlBb");
    } else if (take_one_of(&rest, "h")) {
        take_one_of(&rest, "CDN");
    } else if (take_one_of(&rest, "b")) {
        take_one_of(&rest, "l");
    } else {
        take_one_of(&rest, "SsFf");
    }
    struct str suffix = str_head(*text, text->len - rest.len);
    *text = rest;
    return suffix;
}

/* After the "%". */
static bool take_conversion(struct trace_format *format, struct str *text, struct str *arguments,
                            struct trace_piece *piece)
{
    piece->flags = take_span(text, "#0- +");
    if (piece->flags.len > MOST_FLAGS || !take_amount(format, text, arguments, &piece->width))
        return false;
    if (str_take(text, STR("."))) {
        piece->precision.fixed = 0;
        if (!take_amount(format, text, arguments, &piece->precision))
            return false;
    }
    piece->integer_size = take_integer_size(text, format->fields.long_size);
    const char *conversion = text->ptr;
    if (!take_one_of(text, "diuxXocsp"))
        return false;
    piece->conversion = *conversion;
    if (piece->conversion == 'p')
        piece->pointer_suffix = take_pointer_suffix(text);
    return take_argument(format, arguments, &piece->argument);
}

static bool parse_pieces(struct trace_format *format, struct str text, struct str *arguments)
{
    const struct trace_amount none = {-1, TRACE_NO_ARGUMENT};
    while (text.len && format->pieces.count < MOST_PIECES) {
        bool has_percent = str_find_char(text, '%');
        struct trace_piece piece = {str_take_until(&text, '%'), .width = none, .precision = none};
        if (str_take(&text, STR("%")))
            piece.literal.len++;
        else if (has_percent && !take_conversion(format, &text, arguments, &piece))
            return false;
        array_push(&format->pieces, piece);
    }
    return !text.len;
}

/* Arguments that no conversion takes are ignored. */
static bool parse_print_format(struct trace_format *format, struct str text)
{
    struct str literal;
    return trace_take_token(&text, "print fmt:") &&
           trace_take_string(&format->arguments, &text, &literal) &&
           parse_pieces(format, literal, &text) && (trace_take_token(&text, ",") || !text.len);
}

/* "name: sched_switch" */
static bool take_heading(struct str *text, const char *key, struct str *value)
{
    bool found = trace_take_token(text, key);
    *value = str_trim(str_take_until(text, '\n'));
    return found;
}

struct trace_format *trace_format_create(struct str text, unsigned long_size)
{
    struct trace_format *format = memory_new(struct trace_format);
    text = str_take_until(&text, '\0');
    text.ptr = format->text = str_dup(text);
    format->fields.long_size = long_size;
    format->arguments.fields = &format->fields;

    struct str id, empty;
    if (!take_heading(&text, "name:", &format->name) || !format->name.len ||
        !take_heading(&text, "ID:", &id) || !str_to_decimal(id, &format->id)) {
        trace_format_destroy(format);
        return NULL;
    }
    if (take_heading(&text, "format:", &empty)) {
        trace_fields_parse(&format->fields, &text);
        format->is_understood = parse_print_format(format, text);
    }
    return format;
}

void trace_format_destroy(struct trace_format *format)
{
    if (!format)
        return;
    trace_expressions_deinit(&format->arguments);
    array_deinit(&format->pieces);
    array_deinit(&format->fields.all);
    free(format->text);
    free(format);
}
