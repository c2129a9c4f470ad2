#include "event/trace_fields.h"

#include "base/cursor.h"

#include <inttypes.h>

enum {
    MOST_FIELDS = 1024,
    DYNAMIC_LENGTH_SHIFT = 16,
};

unsigned trace_type_size(struct str type, unsigned long_size)
{
    static const struct {
        const char *name;
        unsigned size;
    } types[] = {{"char", 1}, {"short", 2}, {"int", 4}, {"long long", 8}, {"u8", 1},  {"u16", 2},
                 {"u32", 4},  {"u64", 8},   {"s8", 1},  {"s16", 2},       {"s32", 4}, {"s64", 8}};
    type = str_trim(type);
    str_take(&type, STR("unsigned "));
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (str_equal(type, str_from(types[i].name)))
            return types[i].size;
    return str_equal(type, STR("long")) ? long_size : 0;
}

/* "offset:8;" */
static bool take_number(struct str *line, struct str key, uint32_t *value)
{
    struct str part = str_trim(str_take_until(line, ';'));
    uint64_t number;
    if (!str_take(&part, key) || !str_to_decimal(part, &number) || number > UINT32_MAX)
        return false;
    *value = (uint32_t)number;
    return true;
}

static struct str drop_name(struct str *text)
{
    size_t start = text->len;
    while (start > 0 && char_is_word(text->ptr[start - 1]))
        start--;
    struct str name = str_skip(*text, start);
    *text = str_trim_right(str_head(*text, start));
    return name;
}

/* Drops "[16]", and gives 16. Gives 0 for "[]" and "[TASK_COMM_LEN]". */
static bool drop_brackets(struct str *text, uint64_t *count)
{
    const char *open = str_find_char(*text, '[');
    if (!open || !str_ends(*text, STR("]")))
        return false;
    if (!str_to_decimal(str_between(open + 1, str_end(*text) - 1), count))
        *count = 0;
    *text = str_trim_right(str_between(text->ptr, open));
    return true;
}

/* "char comm[16]", "const void * ptr" or "__data_loc char[] name" */
static bool parse_declaration(struct trace_field *field, struct str type, unsigned long_size)
{
    uint64_t count = 0;
    field->is_array = drop_brackets(&type, &count);
    field->name = drop_name(&type);
    field->is_array |= drop_brackets(&type, &count);
    field->is_relative = str_take(&type, STR("__rel_loc"));
    field->is_dynamic = field->is_relative || str_take(&type, STR("__data_loc"));
    field->is_pointer = str_find_char(type, '*');
    field->is_long = str_find(type, STR("long"));
    field->is_text = field->is_array && (str_find(type, STR("char")) || str_find(type, STR("u8")) ||
                                         str_find(type, STR("s8")));
    if (count)
        field->element_size = (uint32_t)(field->size / count);
    else if (field->is_pointer)
        field->element_size = long_size;
    else
        field->element_size = field->is_text ? 1 : trace_type_size(type, long_size);
    return field->name.len && type.len;
}

/* "field:pid_t pid; offset:24; size:4; signed:1;", of which old kernels leave out the last. */
static bool parse_field(struct trace_field *field, struct str line, unsigned long_size)
{
    if (!str_take(&line, STR("field:")))
        return false;
    struct str declaration = str_trim(str_take_until(&line, ';'));
    uint32_t is_signed = 0;
    if (!take_number(&line, STR("offset:"), &field->offset) ||
        !take_number(&line, STR("size:"), &field->size) ||
        (line.len && !take_number(&line, STR("signed:"), &is_signed)))
        return false;
    field->is_signed = is_signed;
    return parse_declaration(field, declaration, long_size);
}

void trace_fields_parse(struct trace_fields *fields, struct str *text)
{
    bool is_common = true;
    for (struct str rest = *text; rest.len && fields->all.count < MOST_FIELDS; *text = rest) {
        struct str line = str_trim(str_take_until(&rest, '\n'));
        struct trace_field field = {.is_common = is_common};
        if (!line.len)
            is_common = false;
        else if (parse_field(&field, line, fields->long_size))
            array_push(&fields->all, field);
        else
            return;
    }
}

const struct trace_field *trace_fields_find(const struct trace_fields *fields, struct str name)
{
    array_each (field, &fields->all)
        if (str_equal(field->name, name))
            return field;
    return NULL;
}

uint64_t trace_read_number(struct str bytes, uint64_t size)
{
    struct cursor cursor = cursor_over(bytes);
    uint8_t byte;
    uint16_t half;
    switch (size) {
    case sizeof byte:
        cursor_copy(&cursor, &byte, sizeof byte);
        return byte;
    case sizeof half:
        cursor_copy(&cursor, &half, sizeof half);
        return half;
    case sizeof(uint32_t):
        return cursor_u32(&cursor);
    case sizeof(uint64_t):
        return cursor_u64(&cursor);
    default:
        return 0;
    }
}

uint64_t trace_field_number(const struct trace_field *field, struct str raw)
{
    return trace_read_number(str_skip(raw, field->offset), field->size);
}

struct str trace_field_bytes(const struct trace_field *field, struct str raw)
{
    /* An array of size 0 is the rest of the record. */
    if (!field->is_dynamic)
        return str_head(str_skip(raw, field->offset), field->size ? field->size : raw.len);

    uint64_t place = trace_field_number(field, raw);
    size_t offset = (uint16_t)place;
    if (field->is_relative)
        offset += (size_t)field->offset + field->size;
    /* Old kernels give only the offset. */
    bool has_length = field->size > sizeof(uint16_t);
    return str_head(str_skip(raw, offset),
                    has_length ? (uint16_t)(place >> DYNAMIC_LENGTH_SHIFT) : raw.len);
}

static bool is_ascii_text(struct str text)
{
    for (size_t i = 0; i < text.len; i++)
        if ((text.ptr[i] < ' ' || text.ptr[i] > '~') && !char_is_one_of(text.ptr[i], "\t\n\v\f\r"))
            return false;
    return true;
}

static void print_array(const struct trace_field *field, struct str bytes, struct buffer *out)
{
    struct str text = str_take_until(&(struct str){bytes.ptr, bytes.len}, '\0');
    if (field->is_text && is_ascii_text(text)) {
        buffer_add_str(out, text);
        return;
    }
    buffer_add_text(out, "ARRAY[");
    for (size_t i = 0; i < bytes.len; i++)
        buffer_printf(out, "%s%02x", i ? ", " : "", (uint8_t)bytes.ptr[i]);
    buffer_add_char(out, ']');
}

static void print_number(const struct trace_field *field, uint64_t value, struct buffer *out)
{
    bool is_32_bit = field->size == sizeof(int32_t);
    if (field->is_pointer || (field->is_long && (!field->is_signed || is_32_bit)))
        buffer_printf(out, "0x%" PRIx64, value);
    else if (!field->is_signed)
        buffer_printf(out, "%" PRIu64, value);
    else if (field->size == sizeof(int8_t))
        buffer_printf(out, "%d", (int8_t)value);
    else if (field->size == sizeof(int16_t))
        buffer_printf(out, "%2d", (int16_t)value);
    else
        buffer_printf(out, "%" PRId64, is_32_bit ? (int32_t)value : (int64_t)value);
}

void trace_fields_print(const struct trace_fields *fields, struct str raw, struct buffer *out,
                        size_t limit)
{
    array_each (field, &fields->all) {
        if (field->is_common || out->len >= limit)
            continue;
        buffer_printf(out, " %.*s=", STR_ARG(field->name));
        if (field->is_array)
            print_array(field, trace_field_bytes(field, raw), out);
        else
            print_number(field, trace_field_number(field, raw), out);
    }
}
