#include "symbol/package_index.h"

#include "base/cursor.h"

struct index {
    uint32_t version, column_count, unit_count, slot_count;
    struct str ids, rows;      /* the hash table: for each slot an id, and a row counted from 1 */
    struct str columns;        /* the section of each */
    struct str offsets, sizes; /* a row for each unit */
};

static uint32_t u32_at(struct str array, size_t index)
{
    struct cursor cursor = cursor_over(str_skip(array, index * sizeof(uint32_t)));
    return cursor_u32(&cursor);
}

static bool parse(struct str bytes, struct index *index)
{
    struct cursor cursor = cursor_over(bytes);
    /* Version 5 has 16 bits and then padding, which on a little-endian machine reads the same. */
    index->version = cursor_u32(&cursor);
    index->column_count = cursor_u32(&cursor);
    index->unit_count = cursor_u32(&cursor);
    index->slot_count = cursor_u32(&cursor);
    uint64_t cells = (uint64_t)index->unit_count * index->column_count;
    index->ids = cursor_array(&cursor, index->slot_count, sizeof(uint64_t));
    index->rows = cursor_array(&cursor, index->slot_count, sizeof(uint32_t));
    index->columns = cursor_array(&cursor, index->column_count, sizeof(uint32_t));
    index->offsets = cursor_array(&cursor, cells, sizeof(uint32_t));
    index->sizes = cursor_array(&cursor, cells, sizeof(uint32_t));
    return !cursor.overrun && (index->version == 2 || index->version == 5);
}

/* 0 if there is none. The number of slots is a power of two, so an odd stride visits them all. */
static uint32_t find_row(const struct index *index, uint64_t id)
{
    const uint64_t mask = index->slot_count - 1, stride = id >> 32 | 1;
    for (uint64_t tried = 0; tried < index->slot_count; tried++) {
        size_t slot = (id + tried * stride) & mask;
        uint32_t row = u32_at(index->rows, slot);
        if (!row || bytes_u64_at(index->ids, slot) == id)
            return row;
    }
    return 0;
}

/* PACKAGE_SECTIONS for one that is not needed. */
static enum package_section section_of_column(const struct index *index, size_t column)
{
    /* DW_SECT_INFO and so on. In version 2, the number of range lists is that of macros. */
    static const uint32_t numbers[PACKAGE_SECTIONS] = {
        [PACKAGE_INFO] = 1,        [PACKAGE_ABBREV] = 3,   [PACKAGE_LINE] = 4,
        [PACKAGE_STR_OFFSETS] = 6, [PACKAGE_RNGLISTS] = 8,
    };
    enum package_section section = 0;
    while (section < PACKAGE_SECTIONS && numbers[section] != u32_at(index->columns, column))
        section++;
    return section == PACKAGE_RNGLISTS && index->version == 2 ? PACKAGE_SECTIONS : section;
}

bool package_index_find(struct str index_bytes, uint64_t id, struct package_unit *unit)
{
    struct index index;
    uint32_t row = parse(index_bytes, &index) ? find_row(&index, id) : 0;
    if (!row || row > index.unit_count)
        return false;
    *unit = (struct package_unit){0};
    for (size_t column = 0; column < index.column_count; column++) {
        enum package_section section = section_of_column(&index, column);
        size_t cell = (size_t)(row - 1) * index.column_count + column;
        if (section < PACKAGE_SECTIONS) {
            unit->parts[section].offset = u32_at(index.offsets, cell);
            unit->parts[section].size = u32_at(index.sizes, cell);
        }
    }
    return unit->parts[PACKAGE_INFO].size > 0;
}
