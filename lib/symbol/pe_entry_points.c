#include "symbol/pe_entry_points.h"

#include "base/cursor.h"

/* The flags that a method's signature starts with. */
enum {
    METHOD_HAS_ARGUMENTS = 0x04,
    METHOD_IS_SLOT = 0x08,
    METHOD_IS_REFERENCE = 0x10,
    METHOD_HAS_CONSTRAINT = 0x20,
    METHOD_HAS_OWNER = 0x40,
    METHOD_HAS_MODULE = 0x80,
};

/* What a type starts with: ECMA-335, II.23.1.16, and from 0x3b the runtime's own. */
enum {
    TYPE_VOID = 0x01,
    TYPE_STRING = 0x0e,
    TYPE_POINTER = 0x0f,
    TYPE_REFERENCE = 0x10,
    TYPE_STRUCT = 0x11,
    TYPE_CLASS = 0x12,
    TYPE_PARAMETER = 0x13,
    TYPE_ARRAY = 0x14,
    TYPE_INSTANCE = 0x15,
    TYPE_TYPED_REFERENCE = 0x16,
    TYPE_NATIVE_INT = 0x18,
    TYPE_NATIVE_UNSIGNED = 0x19,
    TYPE_FUNCTION = 0x1b,
    TYPE_OBJECT = 0x1c,
    TYPE_VECTOR = 0x1d,
    TYPE_METHOD_PARAMETER = 0x1e,
    TYPE_ANY_CLASS = 0x3e,
    TYPE_IN_MODULE = 0x3f,
};

enum {
    BLOCK_SIZE = 16,
    DEEPEST_ARRAY = 8,
    LONGEST_SIGNATURE = 16 * 1024
};

static uint32_t take_bytes(struct cursor *cursor, size_t size)
{
    uint32_t value = 0;
    cursor_copy(cursor, &value, size);
    return value;
}

static void give_up(struct cursor *cursor)
{
    cursor_bytes(cursor, UINT64_MAX);
}

/* The tables' numbers: as many bytes follow the first as that has ones at its low end. */
static uint32_t take_number(struct cursor *cursor)
{
    uint32_t first = take_bytes(cursor, 1);
    unsigned more = (unsigned)__builtin_ctz(~first);
    if (more >= sizeof(uint32_t))
        return cursor_u32(cursor);
    return (first | take_bytes(cursor, more) << 8) >> (more + 1);
}

static int64_t take_signed_number(struct cursor *cursor)
{
    size_t before = cursor->rest.len;
    int64_t value = take_number(cursor);
    size_t size = before - cursor->rest.len;
    size_t bits = size > sizeof(uint32_t) ? 32 : 7 * size;
    return bits && value >> (bits - 1) ? value - (INT64_C(1) << bits) : value;
}

/* A signature's numbers: big-endian, in one, two or four bytes (ECMA-335, II.23.2). */
static uint32_t take_compressed(struct cursor *cursor)
{
    uint32_t first = take_bytes(cursor, 1);
    size_t more = first < 0x80 ? 0 : first < 0xc0 ? 1 : 3;
    uint32_t value = first & (more ? 0x3f : 0x7f);
    while (more--)
        value = value << 8 | take_bytes(cursor, 1);
    return value;
}

static void skip_array_shape(struct cursor *cursor)
{
    if (!take_compressed(cursor)) /* the rank */
        return;
    for (int list = 0; list < 2; list++) /* of sizes, and of lower bounds */
        for (uint32_t count = take_compressed(cursor); count && !cursor->overrun; count--)
            take_compressed(cursor);
}

/* Takes what comes before the types that one is made of, and returns how many those are. */
static uint64_t take_head_of_type(struct cursor *cursor, uint32_t kind)
{
    switch (kind) {
    case TYPE_POINTER:
    case TYPE_REFERENCE:
    case TYPE_VECTOR:
    case TYPE_ARRAY:
        return 1;
    case TYPE_STRUCT:
    case TYPE_CLASS:
    case TYPE_PARAMETER:
    case TYPE_METHOD_PARAMETER:
    case TYPE_IN_MODULE:
        take_compressed(cursor);
        return kind == TYPE_IN_MODULE;
    case TYPE_INSTANCE:
        while (take_bytes(cursor, 1) == TYPE_IN_MODULE)
            take_compressed(cursor);
        take_compressed(cursor); /* the generic type */
        return take_compressed(cursor);
    case TYPE_FUNCTION:
        take_bytes(cursor, 1); /* the calling convention */
        return 1 + (uint64_t)take_compressed(cursor);
    case TYPE_TYPED_REFERENCE:
    case TYPE_NATIVE_INT:
    case TYPE_NATIVE_UNSIGNED:
    case TYPE_OBJECT:
    case TYPE_ANY_CLASS:
        return 0;
    default:
        if (kind < TYPE_VOID || kind > TYPE_STRING)
            give_up(cursor);
        return 0;
    }
}

static void skip_types(struct cursor *cursor, uint64_t left)
{
    uint64_t left_at_shape[DEEPEST_ARRAY]; /* an array's shape comes after its element's type */
    size_t arrays = 0;
    while (left && !cursor->overrun) {
        uint32_t kind = take_bytes(cursor, 1);
        left--;
        if (kind == TYPE_ARRAY && arrays == DEEPEST_ARRAY)
            give_up(cursor);
        else if (kind == TYPE_ARRAY)
            left_at_shape[arrays++] = left;
        left += take_head_of_type(cursor, kind);
        for (; arrays && left_at_shape[arrays - 1] == left; arrays--)
            skip_array_shape(cursor);
    }
}

/* False if the type that starts here is not of this assembly. It may leave `row` alone. */
static bool peek_at_owner(struct cursor cursor, uint32_t *row)
{
    const uint32_t table_bits = 2; /* which are 0 for a type that is defined here */
    str_take(&cursor.rest, (struct str){(const char[]){TYPE_INSTANCE}, 1});
    uint32_t kind = take_bytes(&cursor, 1);
    if (kind != TYPE_CLASS && kind != TYPE_STRUCT)
        return kind != TYPE_IN_MODULE;
    uint32_t token = take_compressed(&cursor);
    *row = token >> table_bits;
    return token == *row << table_bits;
}

static struct pe_entry_point take_signature(struct cursor *cursor)
{
    struct pe_entry_point point = {.is_listed = true};
    uint32_t flags = take_compressed(cursor);
    bool is_ours = !(flags & (METHOD_HAS_MODULE | METHOD_IS_SLOT | METHOD_IS_REFERENCE));
    if (flags & METHOD_HAS_MODULE)
        take_compressed(cursor);
    if (flags & METHOD_HAS_OWNER) {
        is_ours &= peek_at_owner(*cursor, &point.type);
        skip_types(cursor, 1);
    }
    uint32_t method = take_compressed(cursor);
    point.method = is_ours ? method : 0;
    if (flags & METHOD_HAS_ARGUMENTS)
        skip_types(cursor, take_compressed(cursor));
    if (flags & METHOD_HAS_CONSTRAINT)
        skip_types(cursor, 1);
    return point;
}

/* The function's number comes above one bit of flags, or above two if the first is set. */
static void take_entry_point(struct pe_entry_points *points, struct cursor *cursor,
                             struct pe_entry_point point)
{
    uint32_t number = take_number(cursor);
    uint32_t function = number >> (1 + number % 2);
    if (cursor->overrun || function >= points->by_function.count)
        points->are_complete = false;
    else if (!points->by_function.items[function].method)
        points->by_function.items[function] = point;
}

/* `body` starts with offsets into itself, of 1, 2 or 4 bytes as `size_code` says. */
static uint32_t offset_in_index(struct str body, uint32_t size_code, size_t index)
{
    size_t size = size_code == 0 ? 1 : size_code == 1 ? 2 : 4;
    struct cursor cursor = cursor_over(str_skip(body, index * size));
    return take_bytes(&cursor, size);
}

/*
 * A block is a binary tree over the bits of the index. A node's bit 0 says that the low child comes
 * next, and its bit 1 that the rest is the distance to the high child. With neither, the rest is
 * the index of the only item below, which comes next.
 */
static bool find_in_block(struct cursor *cursor, uint32_t index)
{
    for (uint32_t bit = BLOCK_SIZE / 2; bit; bit /= 2) {
        struct str from_node = cursor->rest;
        uint32_t node = take_number(cursor);
        if (index & bit && node & 2)
            cursor->rest = str_skip(from_node, node >> 2);
        else if (index & bit || !(node & 1))
            return node == index << 2 && !cursor->overrun;
    }
    return true;
}

static void read_plain_methods(struct pe_entry_points *points, struct str table)
{
    struct cursor header = cursor_over(table);
    uint32_t count_and_size = take_number(&header);
    struct str body = header.rest;
    for (uint32_t i = 0; i < count_and_size >> 2 && i / BLOCK_SIZE < body.len; i++) {
        struct cursor cursor =
            cursor_over(str_skip(body, offset_in_index(body, count_and_size & 3, i / BLOCK_SIZE)));
        if (find_in_block(&cursor, i % BLOCK_SIZE))
            take_entry_point(points, &cursor, (struct pe_entry_point){true, i + 1});
    }
}

/* The buckets follow each other. An item is a byte of its hash, and the distance to its signature.
 */
static void read_generic_methods(struct pe_entry_points *points, const struct pe_file *file)
{
    struct cursor header = cursor_over(file->generic_entry_points);
    uint32_t bits_and_size = take_bytes(&header, 1);
    struct str body = header.rest;
    size_t buckets = (size_t)1 << (bits_and_size >> 2 & 31);
    struct cursor items =
        cursor_over(str_skip(str_head(body, offset_in_index(body, bits_and_size & 3, buckets)),
                             offset_in_index(body, bits_and_size & 3, 0)));
    while (items.rest.len) {
        take_bytes(&items, 1);
        int64_t at = items.rest.ptr - file->generic_entry_points.ptr;
        at += take_signed_number(&items);
        struct cursor cursor = cursor_over(
            str_head(str_skip(file->generic_entry_points, (size_t)at), LONGEST_SIGNATURE));
        take_entry_point(points, &cursor, take_signature(&cursor));
    }
}

void pe_entry_points_init(struct pe_entry_points *points, const struct pe_file *file)
{
    *points = (struct pe_entry_points){.are_complete = !file->has_cold_code};
    array_extend_zeroed(&points->by_function, pe_file_count_functions(file));
    read_plain_methods(points, file->method_entry_points);
    read_generic_methods(points, file);
}

void pe_entry_points_deinit(struct pe_entry_points *points)
{
    array_deinit(&points->by_function);
}
