#include "import/pprof_tables.h"

#include "import/protobuf.h"

enum {
    ITEM_ID = 1,
    LONGEST_VALUE_TYPE = 22, /* two fields of one number each */
};

void pprof_fail_damaged(struct pprof_tables *tables, const char *cause)
{
    import_fail(tables->parser, "the pprof profile is damaged or cut short: %s", cause);
}

void pprof_read_values(struct pprof_tables *tables, struct str message, uint64_t *values,
                       size_t count)
{
    if (!protobuf_read_values(message, values, count))
        pprof_fail_damaged(tables, "a message ends within a field");
}

static bool fits_profile(const struct protobuf_field *field)
{
    if (field->number == PPROF_SAMPLE_TYPE || field->number == PPROF_PERIOD_TYPE)
        return field->wire == WIRE_BYTES && field->bytes.len <= LONGEST_VALUE_TYPE;
    if (field->number <= PPROF_STRING)
        return field->wire == WIRE_BYTES;
    return field->number == PPROF_COMMENT || field->wire == WIRE_VARINT;
}

static void index_ids(struct pprof_tables *tables, enum pprof_field field)
{
    for (size_t i = 0; i < tables->items[field].count && !tables->parser->failed; i++) {
        uint64_t values[ITEM_ID + 1];
        pprof_read_values(tables, tables->items[field].items[i], values, COUNT_OF(values));
        if (table_get(&tables->ids[field], values[ITEM_ID]).number)
            import_fail(tables->parser, "an id is used twice, as where pprof profiles were joined; "
                                        "give each as a file of its own");
        table_put(&tables->ids[field], values[ITEM_ID], TABLE_NUMBER(i + 1));
    }
}

void pprof_tables_init(struct pprof_tables *tables, struct import_parser *parser, struct str bytes)
{
    *tables = (struct pprof_tables){parser};
    if (!pprof_begins(bytes)) {
        import_fail(parser, "this is not a pprof profile");
        return;
    }
    struct cursor cursor = cursor_over(bytes);
    for (struct protobuf_field field; protobuf_take_field(&cursor, &field);) {
        if (field.number <= PPROF_STRING)
            array_push(&tables->items[field.number], field.bytes);
        else if (field.number == PPROF_PERIOD_TYPE)
            tables->period_type = field.bytes;
        else if (field.number == PPROF_PERIOD)
            tables->period = field.value;
        else if (field.number == PPROF_DEFAULT_TYPE)
            tables->default_type = field.value;
    }
    if (cursor.overrun)
        pprof_fail_damaged(tables, "it ends within a field");
    if (pprof_string(tables, 0).len)
        pprof_fail_damaged(tables, "its first string is not empty");
    if (!tables->items[PPROF_SAMPLE_TYPE].count)
        pprof_fail_damaged(tables, "it has no sample types");
    for (enum pprof_field field = PPROF_MAPPING; field <= PPROF_FUNCTION; field++)
        index_ids(tables, field);
}

void pprof_tables_deinit(struct pprof_tables *tables)
{
    for (size_t i = 0; i < COUNT_OF(tables->items); i++)
        array_deinit(&tables->items[i]);
    for (size_t i = 0; i < COUNT_OF(tables->ids); i++)
        table_deinit(&tables->ids[i]);
}

struct str pprof_string(struct pprof_tables *tables, uint64_t number)
{
    if (number < tables->items[PPROF_STRING].count)
        return tables->items[PPROF_STRING].items[number];
    pprof_fail_damaged(tables, "a string is missing");
    return STR("");
}

struct str pprof_item(struct pprof_tables *tables, enum pprof_field field, uint64_t id)
{
    uint64_t position = table_get(&tables->ids[field], id).number;
    if (position)
        return tables->items[field].items[position - 1];
    /* As in pprof, a location can do without the mapping that it names. */
    if (field != PPROF_MAPPING)
        pprof_fail_damaged(tables, "a location or function is missing");
    return STR("");
}

/* Short text can pass for fields, but has no byte as low as the key of a message's first. */
static bool has_binary_byte(struct str bytes)
{
    for (size_t i = 0; i < bytes.len; i++)
        if ((unsigned char)bytes.ptr[i] < '\t')
            return true;
    return false;
}

bool pprof_begins(struct str start)
{
    const size_t fewest_fields = 3, enough_fields = 16, binary_probe = 64;
    struct cursor cursor = cursor_over(start);
    size_t count = 0;
    for (struct protobuf_field field; count < enough_fields && protobuf_take_field(&cursor, &field);
         count++)
        if (field.number > PPROF_DOC_URL || !fits_profile(&field))
            break;
    return count >= fewest_fields && has_binary_byte(str_head(start, binary_probe));
}

bool pprof_stands_alone(struct str bytes)
{
    struct cursor cursor = cursor_over(bytes);
    bool has_types = false, has_strings = false;
    for (struct protobuf_field field; protobuf_take_field(&cursor, &field);) {
        if (field.number == PPROF_STRING && !has_strings && field.bytes.len)
            return false;
        has_strings |= field.number == PPROF_STRING;
        has_types |= field.number == PPROF_SAMPLE_TYPE;
    }
    return has_types && has_strings && !cursor.overrun;
}
