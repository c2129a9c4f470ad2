#include "runtime/ruby_objects.h"

#include <sys/param.h>

enum {
    WORD = sizeof(uint64_t),
    LARGEST_SPECIAL_VALUE = 0xff,
    MOST_IDS_NAMED = 10000
};

/* In the flags that every object starts with. */
enum {
    TYPE_MASK = 0x1f,
    INTERNAL_TYPE_MASK = 0xf01f,
    ARRAY_IS_EMBEDDED = 0x2000,
    STRING_IS_NOT_EMBEDDED = 0x2000,
    EMBEDDED_LENGTH_SHIFT = 14, /* in 3.1 */
    EMBEDDED_LENGTH_MASK = 0x1f
};

/* The table of symbols has an array of pages. Each is an array of names and symbols by turns. */
enum {
    TABLE_PAGES = 16,
    SYMBOLS_IN_PAGE = 512,
    ITEMS_FOR_SYMBOL = 2,
    ID_SCOPE_BITS = 4
};

enum ruby_type ruby_type_of(const struct ruby_read *in, uint64_t value)
{
    if (value % WORD || value <= LARGEST_SPECIAL_VALUE)
        return RUBY_TYPE_NONE;
    uint32_t flags = remote_u32(in->memory, value);
    in->memory->has_failed |= (flags & TYPE_MASK) == RUBY_TYPE_MOVED;
    return flags & ((flags & TYPE_MASK) == RUBY_TYPE_INTERNAL ? INTERNAL_TYPE_MASK : TYPE_MASK);
}

uint64_t ruby_array_item(const struct ruby_read *in, uint64_t array, size_t index)
{
    if (ruby_type_of(in, array) != RUBY_TYPE_ARRAY)
        return 0;
    uint64_t items = remote_u32(in->memory, array) & ARRAY_IS_EMBEDDED
                         ? array + RUBY_ARRAY_EMBEDDED_ITEMS
                         : remote_u64(in->memory, array + RUBY_ARRAY_ITEMS);
    return remote_u64(in->memory, items + index * WORD);
}

bool ruby_add_string(const struct ruby_read *in, uint64_t string, struct buffer *out)
{
    if (ruby_type_of(in, string) != RUBY_TYPE_STRING)
        return false;
    uint32_t flags = remote_u32(in->memory, string);
    uint64_t bytes = string + in->at->string_embedded_bytes;
    uint64_t length = flags >> EMBEDDED_LENGTH_SHIFT & EMBEDDED_LENGTH_MASK;
    if (flags & STRING_IS_NOT_EMBEDDED) {
        bytes = remote_u64(in->memory, string + RUBY_STRING_BYTES);
        length = remote_u64(in->memory, string + RUBY_STRING_LENGTH);
    } else if (in->at->string_embedded_length) {
        length = remote_u64(in->memory, string + in->at->string_embedded_length);
    }
    return !length || remote_add(in->memory, bytes, MIN(length, LONGEST_INTERPRETED_NAME), out);
}

static bool add_name_from(const struct ruby_read *in, uint64_t table, uint64_t id,
                          struct buffer *out)
{
    uint64_t serial = id > in->at->last_operator_id ? id >> ID_SCOPE_BITS : id;
    if (serial > remote_u32(in->memory, table))
        return false;
    uint64_t pages = remote_u64(in->memory, table + TABLE_PAGES);
    uint64_t page = ruby_array_item(in, pages, serial / SYMBOLS_IN_PAGE);
    return ruby_add_string(
        in, ruby_array_item(in, page, serial % SYMBOLS_IN_PAGE * ITEMS_FOR_SYMBOL), out);
}

/* The id of an operator of one character is that character. */
static bool is_symbol_table(const struct ruby_read *in, uint64_t table)
{
    SCOPED_BUFFER(name);
    bool had_failed = in->memory->has_failed;
    bool is_table = add_name_from(in, table, '+', &name) && str_equal(buffer_str(&name), STR("+"));
    in->memory->has_failed = had_failed;
    return is_table;
}

bool ruby_add_name_of_id(const struct ruby_read *in, uint64_t id, struct buffer *out)
{
    const uint64_t *tables = in->ruby->symbol_tables;
    in->memory->has_failed |= ++*in->ids_named > MOST_IDS_NAMED;
    if (in->memory->has_failed)
        return false;
    for (size_t i = 0; i < RUBY_MOST_SYMBOL_TABLES && tables[i]; i++) {
        uint64_t table = in->read->load_bias + tables[i];
        if (!tables[1] || is_symbol_table(in, table))
            return add_name_from(in, table, id, out);
    }
    return false;
}
