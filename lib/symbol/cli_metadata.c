#include "symbol/cli_metadata.h"

#include "base/cursor.h"

#include <sys/param.h>

/* clang-format off */
enum table {
    MODULE, TYPE_REF, TYPE_DEF, FIELD_PTR, FIELD, METHOD_PTR, METHOD_DEF, PARAM_PTR,
    PARAM, INTERFACE_IMPL, MEMBER_REF, CONSTANT, CUSTOM_ATTRIBUTE, FIELD_MARSHAL, DECL_SECURITY,
    CLASS_LAYOUT, FIELD_LAYOUT, STAND_ALONE_SIG, EVENT_MAP, EVENT_PTR, EVENT, PROPERTY_MAP,
    PROPERTY_PTR, PROPERTY, METHOD_SEMANTICS, METHOD_IMPL, MODULE_REF, TYPE_SPEC, IMPL_MAP,
    FIELD_RVA, ENC_LOG, ENC_MAP, ASSEMBLY, ASSEMBLY_PROCESSOR, ASSEMBLY_OS, ASSEMBLY_REF,
    ASSEMBLY_REF_PROCESSOR, ASSEMBLY_REF_OS, FILES, EXPORTED_TYPE, MANIFEST_RESOURCE, NESTED_CLASS,
    GENERIC_PARAM, METHOD_SPEC, GENERIC_PARAM_CONSTRAINT
};
/* clang-format on */

/*
 * A column has a fixed size, or an index into a heap, or one into any of some tables. In the last
 * case the low bits say which table.
 */
struct column {
    uint8_t size;
    uint8_t heap;
    uint8_t tag_bits;
    uint64_t tables;
};

/* clang-format off */
#define BIT(table) (UINT64_C(1) << (table))
#define FIXED(bytes) {.size = (bytes)}
#define STRING {.heap = 1}
#define GUID {.heap = 2}
#define BLOB {.heap = 4}
#define ROW_OF(table) {.tables = BIT(table)}
#define CODED(bits, set) {.tag_bits = (bits), .tables = (set)}

#define ANY_TYPE CODED(2, BIT(TYPE_DEF) | BIT(TYPE_REF) | BIT(TYPE_SPEC))
#define ANY_METHOD CODED(1, BIT(METHOD_DEF) | BIT(MEMBER_REF))
#define IMPLEMENTATION CODED(2, BIT(FILES) | BIT(ASSEMBLY_REF) | BIT(EXPORTED_TYPE))
#define HAS_ATTRIBUTE CODED(5, \
    BIT(METHOD_DEF) | BIT(FIELD) | BIT(TYPE_REF) | BIT(TYPE_DEF) | BIT(PARAM) | \
    BIT(INTERFACE_IMPL) | BIT(MEMBER_REF) | BIT(MODULE) | BIT(DECL_SECURITY) | BIT(PROPERTY) | \
    BIT(EVENT) | BIT(STAND_ALONE_SIG) | BIT(MODULE_REF) | BIT(TYPE_SPEC) | BIT(ASSEMBLY) | \
    BIT(ASSEMBLY_REF) | BIT(FILES) | BIT(EXPORTED_TYPE) | BIT(MANIFEST_RESOURCE) | \
    BIT(GENERIC_PARAM) | BIT(GENERIC_PARAM_CONSTRAINT) | BIT(METHOD_SPEC))
/* clang-format on */

enum {
    MOST_COLUMNS = 6,
    DEEPEST_NESTING = 16
};

/* Tables follow each other with no index, so finding one takes the layout of all before it. */
static const struct column LAYOUTS[][MOST_COLUMNS] = {
    [MODULE] = {FIXED(2), STRING, GUID, GUID, GUID},
    [TYPE_REF] = {CODED(2, BIT(MODULE) | BIT(MODULE_REF) | BIT(ASSEMBLY_REF) | BIT(TYPE_REF)),
                  STRING, STRING},
    [TYPE_DEF] = {FIXED(4), STRING, STRING, ANY_TYPE, ROW_OF(FIELD), ROW_OF(METHOD_DEF)},
    [FIELD_PTR] = {ROW_OF(FIELD)},
    [FIELD] = {FIXED(2), STRING, BLOB},
    [METHOD_PTR] = {ROW_OF(METHOD_DEF)},
    [METHOD_DEF] = {FIXED(8), STRING, BLOB, ROW_OF(PARAM)},
    [PARAM_PTR] = {ROW_OF(PARAM)},
    [PARAM] = {FIXED(4), STRING},
    [INTERFACE_IMPL] = {ROW_OF(TYPE_DEF), ANY_TYPE},
    [MEMBER_REF] = {CODED(3, BIT(TYPE_DEF) | BIT(TYPE_REF) | BIT(MODULE_REF) | BIT(METHOD_DEF) |
                                 BIT(TYPE_SPEC)),
                    STRING, BLOB},
    [CONSTANT] = {FIXED(2), CODED(2, BIT(FIELD) | BIT(PARAM) | BIT(PROPERTY)), BLOB},
    [CUSTOM_ATTRIBUTE] = {HAS_ATTRIBUTE, CODED(3, BIT(METHOD_DEF) | BIT(MEMBER_REF)), BLOB},
    [FIELD_MARSHAL] = {CODED(1, BIT(FIELD) | BIT(PARAM)), BLOB},
    [DECL_SECURITY] = {FIXED(2), CODED(2, BIT(TYPE_DEF) | BIT(METHOD_DEF) | BIT(ASSEMBLY)), BLOB},
    [CLASS_LAYOUT] = {FIXED(6), ROW_OF(TYPE_DEF)},
    [FIELD_LAYOUT] = {FIXED(4), ROW_OF(FIELD)},
    [STAND_ALONE_SIG] = {BLOB},
    [EVENT_MAP] = {ROW_OF(TYPE_DEF), ROW_OF(EVENT)},
    [EVENT_PTR] = {ROW_OF(EVENT)},
    [EVENT] = {FIXED(2), STRING, ANY_TYPE},
    [PROPERTY_MAP] = {ROW_OF(TYPE_DEF), ROW_OF(PROPERTY)},
    [PROPERTY_PTR] = {ROW_OF(PROPERTY)},
    [PROPERTY] = {FIXED(2), STRING, BLOB},
    [METHOD_SEMANTICS] = {FIXED(2), ROW_OF(METHOD_DEF), CODED(1, BIT(EVENT) | BIT(PROPERTY))},
    [METHOD_IMPL] = {ROW_OF(TYPE_DEF), ANY_METHOD, ANY_METHOD},
    [MODULE_REF] = {STRING},
    [TYPE_SPEC] = {BLOB},
    [IMPL_MAP] = {FIXED(2), CODED(1, BIT(FIELD) | BIT(METHOD_DEF)), STRING, ROW_OF(MODULE_REF)},
    [FIELD_RVA] = {FIXED(4), ROW_OF(FIELD)},
    [ENC_LOG] = {FIXED(8)},
    [ENC_MAP] = {FIXED(4)},
    [ASSEMBLY] = {FIXED(16), BLOB, STRING, STRING},
    [ASSEMBLY_PROCESSOR] = {FIXED(4)},
    [ASSEMBLY_OS] = {FIXED(12)},
    [ASSEMBLY_REF] = {FIXED(12), BLOB, STRING, STRING, BLOB},
    [ASSEMBLY_REF_PROCESSOR] = {FIXED(4), ROW_OF(ASSEMBLY_REF)},
    [ASSEMBLY_REF_OS] = {FIXED(12), ROW_OF(ASSEMBLY_REF)},
    [FILES] = {FIXED(4), STRING, BLOB},
    [EXPORTED_TYPE] = {FIXED(8), STRING, STRING, IMPLEMENTATION},
    [MANIFEST_RESOURCE] = {FIXED(8), STRING, IMPLEMENTATION},
    [NESTED_CLASS] = {ROW_OF(TYPE_DEF), ROW_OF(TYPE_DEF)},
};

/* The columns that are read. */
struct field {
    enum table table;
    size_t column;
};

static const struct field TYPE_NAME = {TYPE_DEF, 1};
static const struct field TYPE_NAMESPACE = {TYPE_DEF, 2};
static const struct field TYPE_FIRST_METHOD = {TYPE_DEF, 5};
static const struct field METHOD_NAME = {METHOD_DEF, 1};
static const struct field NESTED_INNER = {NESTED_CLASS, 0};
static const struct field NESTED_OUTER = {NESTED_CLASS, 1};

static size_t size_of_column(const struct cli_metadata *metadata, const struct column *column)
{
    if (!column->heap && !column->tables)
        return column->size;
    bool is_wide = metadata->wide_heaps & column->heap;
    for (uint64_t left = column->tables; left; left &= left - 1)
        is_wide |= metadata->tables[__builtin_ctzll(left)].row_count > (uint32_t)UINT16_MAX >>
                   column->tag_bits;
    return is_wide ? sizeof(uint32_t) : sizeof(uint16_t);
}

static size_t offset_of_column(const struct cli_metadata *metadata, enum table table, size_t column)
{
    size_t offset = 0;
    for (size_t i = 0; i < column; i++)
        offset += size_of_column(metadata, &LAYOUTS[table][i]);
    return offset;
}

static bool read_tables(struct cli_metadata *metadata, struct str stream)
{
    struct {
        uint32_t reserved;
        uint8_t major, minor, wide_heaps, one;
        uint64_t present, sorted;
    } header;
    struct cursor cursor = cursor_over(stream);
    cursor_copy(&cursor, &header, sizeof header);
    metadata->wide_heaps = header.wide_heaps;
    for (size_t i = 0; i < CLI_TABLES; i++)
        metadata->tables[i].row_count = header.present & BIT(i) ? cursor_u32(&cursor) : 0;
    for (enum table i = MODULE; i <= NESTED_CLASS; i++) {
        struct cli_table *table = &metadata->tables[i];
        table->row_size = offset_of_column(metadata, i, MOST_COLUMNS);
        table->rows = cursor_array(&cursor, table->row_count, table->row_size);
    }
    return !cursor.overrun;
}

static struct str find_stream(struct str bytes, struct str wanted)
{
    struct cursor cursor = cursor_over(bytes);
    if (!str_take(&cursor.rest, STR("BSJB")))
        return STR("");
    cursor_u64(&cursor);                        /* version, and reserved */
    cursor_bytes(&cursor, cursor_u32(&cursor)); /* the version as text */
    uint32_t flags_and_count = cursor_u32(&cursor);
    for (uint32_t count = flags_and_count >> 16; count && !cursor.overrun; count--) {
        uint32_t offset = cursor_u32(&cursor);
        uint32_t size = cursor_u32(&cursor);
        struct str name = cursor_string(&cursor);
        if (str_equal(name, wanted))
            return str_head(str_skip(bytes, offset), size);
        cursor_bytes(&cursor, roundup(name.len + 1, sizeof(uint32_t)) - (name.len + 1));
    }
    return STR("");
}

void cli_metadata_init(struct cli_metadata *metadata, struct str bytes)
{
    *metadata = (struct cli_metadata){find_stream(bytes, STR("#Strings"))};
    if (!read_tables(metadata, find_stream(bytes, STR("#~"))))
        *metadata = (struct cli_metadata){0};
}

/* 0 if there is no such row. */
static uint32_t read_field(const struct cli_metadata *metadata, struct field field, uint32_t row)
{
    const struct cli_table *table = &metadata->tables[field.table];
    if (!row || row > table->row_count)
        return 0;
    size_t at = (row - 1) * table->row_size + offset_of_column(metadata, field.table, field.column);
    struct cursor cursor = cursor_over(str_skip(table->rows, at));
    uint32_t value = 0;
    cursor_copy(&cursor, &value, size_of_column(metadata, &LAYOUTS[field.table][field.column]));
    return value;
}

static struct str read_text(const struct cli_metadata *metadata, struct field field, uint32_t row)
{
    struct cursor cursor =
        cursor_over(str_skip(metadata->strings, read_field(metadata, field, row)));
    return cursor_string(&cursor);
}

/* The last row with no more than that in a field by which its table is sorted. */
static uint32_t find_last_up_to(const struct cli_metadata *metadata, struct field field,
                                uint32_t value)
{
    uint32_t low = 0;
    for (uint32_t high = metadata->tables[field.table].row_count; low < high;) {
        uint32_t middle = high - (high - low) / 2;
        if (read_field(metadata, field, middle) <= value)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

uint32_t cli_metadata_type_of(const struct cli_metadata *metadata, uint32_t method)
{
    return method && method <= metadata->tables[METHOD_DEF].row_count
               ? find_last_up_to(metadata, TYPE_FIRST_METHOD, method)
               : 0;
}

static uint32_t outer_type_of(const struct cli_metadata *metadata, uint32_t type)
{
    uint32_t row = find_last_up_to(metadata, NESTED_INNER, type);
    return read_field(metadata, NESTED_INNER, row) == type ? read_field(metadata, NESTED_OUTER, row)
                                                           : 0;
}

bool cli_metadata_add_name(const struct cli_metadata *metadata, uint32_t method, struct buffer *out)
{
    uint32_t types[DEEPEST_NESTING];
    size_t depth = 0;
    for (uint32_t type = cli_metadata_type_of(metadata, method); type && depth < DEEPEST_NESTING;
         type = outer_type_of(metadata, type))
        types[depth++] = type;
    if (!depth)
        return false;
    while (depth--) {
        struct str space = read_text(metadata, TYPE_NAMESPACE, types[depth]);
        buffer_add_str(out, space);
        buffer_add_text(out, space.len ? "." : "");
        buffer_add_str(out, read_text(metadata, TYPE_NAME, types[depth]));
        buffer_add_text(out, depth ? "+" : "::");
    }
    buffer_add_str(out, read_text(metadata, METHOD_NAME, method));
    return true;
}
