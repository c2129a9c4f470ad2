#include "event/trace_printer.h"

#include "event/trace_bytes.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/param.h>

/* Far past any real record's text. A hostile format could ask for gigabytes. */
#define TEXT_LIMIT MIB
enum {
    MOST_PADDING = 4096
};

/* One conversion of one record. */
struct job {
    struct trace_printer *printer;
    const struct trace_format *format;
    struct str raw;
    struct buffer *out;
    const struct trace_piece *piece;
    int width, precision; /* or -1 */
};

static const struct trace_node *node_at(const struct job *job, uint32_t index)
{
    return &job->format->arguments.nodes.items[index];
}

static uint64_t value_at(const struct job *job, uint32_t index)
{
    return job->printer->values.items[index].number;
}

static struct str bytes_at(const struct job *job, uint32_t index)
{
    const struct trace_field *field = node_at(job, index)->field;
    return field ? trace_field_bytes(field, job->raw) : STR("");
}

static int amount_of(const struct job *job, struct trace_amount amount)
{
    return amount.argument == TRACE_NO_ARGUMENT ? amount.fixed
                                                : (int)value_at(job, amount.argument);
}

/* Applies the precision and width to what was appended since `start`. */
static void fit(const struct job *job, size_t start)
{
    struct buffer *out = job->out;
    if (job->precision >= 0)
        out->len = MIN(out->len, start + (size_t)job->precision);
    size_t len = out->len - start;
    if (job->width <= 0 || (size_t)job->width <= len)
        return;
    size_t padding = MIN((size_t)job->width - len, MOST_PADDING);
    buffer_fill(out, ' ', padding);
    if (!str_find_char(job->piece->flags, '-')) {
        memmove(out->bytes + start + padding, out->bytes + start, len);
        memset(out->bytes + start, ' ', padding);
    }
}

static void print_bytes(const struct job *job, struct str bytes,
                        void (*print)(struct buffer *, struct str))
{
    size_t start = job->out->len;
    print(job->out, bytes);
    fit(job, start);
}

static void add_until_nul(struct buffer *out, struct str bytes)
{
    buffer_add_str(out, str_take_until(&bytes, '\0'));
}

static void print_string(const struct job *job, struct str text)
{
    print_bytes(job, text, add_until_nul);
}

static void print_integer(const struct job *job)
{
    const struct trace_piece *piece = job->piece;
    unsigned unused_bits = ((unsigned)sizeof(uint64_t) - piece->integer_size) * CHAR_BIT;
    uint64_t shifted = value_at(job, piece->argument) << unused_bits;
    bool is_signed = char_is_one_of(piece->conversion, "di");
    uint64_t value =
        is_signed ? (uint64_t)((int64_t)shifted >> unused_bits) : shifted >> unused_bits;

    char conversion[sizeof "%#0- +*.*llx"] = "%";
    memcpy(conversion + 1, piece->flags.ptr, piece->flags.len);
    char *length = stpcpy(conversion + 1 + piece->flags.len, "*.*ll");
    *length = piece->conversion;
    buffer_printf(job->out, conversion, MIN(MAX(job->width, 0), MOST_PADDING),
                  MIN(job->precision, MOST_PADDING), (unsigned long long)value);
}

static void print_character(const struct job *job)
{
    char character = (char)value_at(job, job->piece->argument);
    print_string(job, (struct str){&character, 1});
}

/* What no label accounts for is printed as a number. */
static void print_flags(const struct job *job, const struct trace_node *node)
{
    uint64_t left = value_at(job, node->operands[0]);
    struct str separator = STR("");
    for (uint32_t i = 0; left && i < node->label_count; i++) {
        const struct trace_label *label =
            &job->format->arguments.labels.items[node->first_label + i];
        if (label->value && (left & label->value) == label->value) {
            buffer_add_str(job->out, separator);
            print_string(job, label->text);
            separator = node->text;
            left &= ~label->value;
        }
    }
    if (left) {
        buffer_add_str(job->out, separator);
        buffer_printf(job->out, "0x%" PRIx64, left);
    }
}

static void print_symbolic(const struct job *job, const struct trace_node *node)
{
    uint64_t value = value_at(job, node->operands[0]);
    for (uint32_t i = 0; i < node->label_count; i++) {
        const struct trace_label *label =
            &job->format->arguments.labels.items[node->first_label + i];
        if (label->value == value) {
            print_string(job, label->text);
            return;
        }
    }
    buffer_printf(job->out, "0x%" PRIx64, value);
}

static void print_array(const struct job *job, const struct trace_node *node)
{
    struct str bytes = bytes_at(job, node->operands[0]);
    uint64_t count = value_at(job, node->operands[1]);
    uint64_t size = value_at(job, node->operands[2]);
    for (uint64_t i = 0; i < count && size && size <= bytes.len; i++) {
        buffer_printf(job->out, "%s%" PRIu64, i ? " " : "", trace_read_number(bytes, size));
        bytes = str_skip(bytes, size);
    }
}

/* A field is either the text itself, or the address of one of the kernel's constant strings. */
static void print_text_field(const struct job *job, const struct trace_field *field)
{
    if (field->is_array || field->size != job->format->fields.long_size) {
        print_string(job, trace_field_bytes(field, job->raw));
        return;
    }
    uint64_t address = trace_field_number(field, job->raw);
    const char *text = table_get(&job->printer->strings, address).pointer;
    if (text)
        buffer_add_text(job->out, text);
    else
        buffer_add_hex(job->out, address, 0);
}

/* Looks through casts and choices. Operands come before their nodes, so this ends. */
static uint32_t find_text_node(const struct job *job, uint32_t index)
{
    for (;;) {
        const struct trace_node *node = node_at(job, index);
        if (node->kind == TRACE_CAST)
            index = node->operands[0];
        else if (node->kind == TRACE_CHOICE)
            index = node->operands[value_at(job, node->operands[0]) ? 1 : 2];
        else
            return index;
    }
}

static void print_text(const struct job *job)
{
    uint32_t index = find_text_node(job, job->piece->argument);
    const struct trace_node *node = node_at(job, index);
    switch (node->kind) {
    case TRACE_NAME:
    case TRACE_STRING:
        print_string(job, node->text);
        break;
    case TRACE_FIELD:
        print_text_field(job, node->field);
        break;
    case TRACE_CONTENTS:
        print_string(job, bytes_at(job, index));
        break;
    case TRACE_BITMASK:
        print_bytes(job, bytes_at(job, index), trace_bytes_print_bitmask);
        break;
    case TRACE_CPU_LIST:
        print_bytes(job, bytes_at(job, index), trace_bytes_print_bit_list);
        break;
    case TRACE_FLAGS:
        print_flags(job, node);
        break;
    case TRACE_SYMBOLIC:
        print_symbolic(job, node);
        break;
    case TRACE_HEX:
    case TRACE_HEX_STRING:
        trace_bytes_print_hex(
            job->out, str_head(bytes_at(job, node->operands[0]), value_at(job, node->operands[1])),
            node->kind == TRACE_HEX ? " " : "");
        break;
    case TRACE_ARRAY:
        print_array(job, node);
        break;
    default:
        break;
    }
}

static void print_function(const struct job *job, uint64_t address, bool with_offset)
{
    const struct trace_printer *printer = job->printer;
    uint64_t start = address;
    const char *name =
        printer->find_symbol ? printer->find_symbol(printer->symbol_context, &start) : NULL;
    if (!name)
        buffer_printf(job->out, "0x%" PRIx64, address);
    else if (with_offset)
        buffer_printf(job->out, "%s+0x%" PRIx64, name, address - start);
    else
        buffer_add_text(job->out, name);
}

/* "%*ph", where the width counts bytes. */
static void print_hex_buffer(const struct job *job, struct str suffix, struct str bytes)
{
    const char *separator = " ";
    if (str_ends(suffix, STR("C")))
        separator = ":";
    else if (str_ends(suffix, STR("D")))
        separator = "-";
    else if (str_ends(suffix, STR("N")))
        separator = "";
    trace_bytes_print_hex(job->out, str_head(bytes, job->width < 0 ? 1 : (size_t)job->width),
                          separator);
}

static void print_pointer(const struct job *job)
{
    struct str suffix = job->piece->pointer_suffix;
    uint64_t value = value_at(job, job->piece->argument);
    struct str bytes = bytes_at(job, job->piece->argument);
    /* For "%*pb", the width counts bits. */
    struct str bitmap = str_head(bytes, howmany((size_t)MAX(job->width, 0), CHAR_BIT));
    if (!suffix.len)
        buffer_printf(job->out, value ? "0x%" PRIx64 : "(nil)", value);
    else if (char_is_one_of(*suffix.ptr, "SsFf"))
        print_function(job, value, char_is_one_of(*suffix.ptr, "SF"));
    else if (*suffix.ptr == 'h')
        print_hex_buffer(job, suffix, bytes);
    else if (str_equal(suffix, STR("bl")))
        trace_bytes_print_bit_list(job->out, bitmap);
    else if (str_equal(suffix, STR("b")))
        trace_bytes_print_bitmask(job->out, bitmap);
    else
        trace_bytes_print_address(job->out, suffix, bytes);
}

static bool print_piece(struct job *job, const struct trace_piece *piece)
{
    buffer_add_str(job->out, piece->literal);
    if (!piece->conversion)
        return true;
    if (job->printer->values.items[piece->argument].is_undefined)
        return false;
    job->piece = piece;
    job->width = amount_of(job, piece->width);
    job->precision = amount_of(job, piece->precision);
    if (piece->conversion == 's')
        print_text(job);
    else if (piece->conversion == 'p')
        print_pointer(job);
    else if (piece->conversion == 'c')
        print_character(job);
    else
        print_integer(job);
    return true;
}

static bool print_by_format(struct trace_printer *printer, const struct trace_format *format,
                            struct str raw)
{
    struct job job = {printer, format, raw, &printer->text};
    array_reserve(&printer->values, format->arguments.nodes.count);
    trace_expressions_evaluate(&format->arguments, raw, printer->values.items);
    array_each (piece, &format->pieces)
        if (!print_piece(&job, piece) || printer->text.len > TEXT_LIMIT)
            return false;
    return true;
}

struct str trace_printer_print(struct trace_printer *printer, const struct trace_format *format,
                               struct str raw)
{
    printer->text.len = 0;
    if (!format->is_understood || !print_by_format(printer, format, raw)) {
        printer->text.len = 0;
        buffer_add_text(&printer->text, "[FAILED TO PARSE]");
        trace_fields_print(&format->fields, raw, &printer->text, TEXT_LIMIT);
    }
    return buffer_str(&printer->text);
}

void trace_printer_deinit(struct trace_printer *printer)
{
    table_each (slot, &printer->strings)
        free(slot->value.pointer);
    table_deinit(&printer->strings);
    array_deinit(&printer->values);
    buffer_deinit(&printer->text);
}
