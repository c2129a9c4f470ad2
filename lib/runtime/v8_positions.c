#include "runtime/v8_positions.h"

#include "base/cursor.h"

#define LONGEST_BYTECODE (2 * MIB)

/* The bits of a position. Each number is one more than it stands for. */
enum {
    IS_EXTERNAL = 1, /* a line of V8's own source */
    SOURCE_SHIFT = 1,
    SOURCE_MASK = (1 << 30) - 1,
    INLINING_SHIFT = 31
};

/* Opcodes 0 and 1 are prefixes that widen the operands of the next, and so are 2 and 3. */
enum {
    PREFIX_COUNT = 4,
    OPERAND_WIDTHS = 3
};

struct v8_position v8_position_unpack(uint64_t bits)
{
    int32_t in_source = bits & IS_EXTERNAL ? 0 : (int32_t)(bits >> SOURCE_SHIFT & SOURCE_MASK);
    return (struct v8_position){in_source - 1, (uint16_t)(bits >> INLINING_SHIFT) - 1};
}

void v8_position_list_add(const struct v8 *v8, v8_position_list *list, int64_t offset,
                          struct v8_position position)
{
    struct v8_position last = list->count ? array_last(list).position : V8_NOWHERE;
    if (position.inlining != last.inlining ||
        (v8->frame->wants_lines && position.in_source != last.in_source))
        array_push(list, (struct v8_position_entry){(uint64_t)offset + 1, position});
}

struct v8_positions v8_position_list_keep(struct v8 *v8, v8_position_list *list)
{
    size_t size = list->count * sizeof *list->items;
    struct v8_positions kept = {
        size ? memcpy(arena_alloc(&v8->vm.arena, size), list->items, size) : NULL, list->count};
    array_deinit(list);
    return kept;
}

/* An entry is two differences from the last: of the offset, above its flags, and of the bits. */
bool v8_positions_read(struct v8 *v8, uint64_t table, struct v8_positions *positions)
{
    SCOPED_BUFFER(bytes);
    if (!v8_add_bytes(v8, table, &bytes))
        return false;
    v8_position_list list = {0};
    uint64_t start = 0, bits = 0;
    for (struct cursor cursor = cursor_over(buffer_str(&bytes)); cursor.rest.len;) {
        start += cursor_varint(&cursor) >> (v8->version->has_two_position_flags ? 2 : 1);
        uint64_t zigzag = cursor_varint(&cursor);
        bits += zigzag & 1 ? ~(zigzag >> 1) : zigzag >> 1;
        v8_position_list_add(v8, &list, (int64_t)(start - 1), v8_position_unpack(bits));
    }
    *positions = v8_position_list_keep(v8, &list);
    return true;
}

struct v8_position v8_positions_find(const struct v8_positions *positions, int64_t offset)
{
    size_t count = offset >= -1 ? array_upper_bound(positions, (uint64_t)offset + 1) : 0;
    return count ? positions->items[count - 1].position : V8_NOWHERE;
}

/* Of the bytecode that `code` starts with. 0 if there is none. */
static size_t size_of_bytecode(struct str table, struct str code)
{
    size_t opcode_count = table.len / OPERAND_WIDTHS;
    const uint8_t *bytes = (const uint8_t *)code.ptr;
    size_t has_prefix = code.len && bytes[0] < PREFIX_COUNT;
    if (code.len <= has_prefix || bytes[has_prefix] >= opcode_count)
        return 0;
    size_t width = has_prefix ? 1 + bytes[0] % 2U : 0;
    return has_prefix + (uint8_t)table.ptr[width * opcode_count + bytes[has_prefix]];
}

void v8_positions_of_baseline(struct v8 *v8, struct str sizes, uint64_t bytecode,
                              struct v8_positions *positions)
{
    SCOPED_BUFFER(code);
    struct v8_positions of_bytecode;
    size_t length = (uint32_t)v8_smi(v8, bytecode, V8_ARRAY_LENGTH);
    if (length > LONGEST_BYTECODE ||
        !v8_positions_read(v8, v8_word(v8, bytecode, v8->version->bytecode_positions),
                           &of_bytecode) ||
        !remote_add(v8->memory, v8_address(bytecode, v8->symbols->bytecode_data), length, &code))
        return;
    struct str table = v8_build_of(v8)->bytecode_sizes;
    struct cursor cursor = cursor_over(sizes);
    v8_position_list list = {0};
    v8_position_list_add(v8, &list, -1, v8_positions_find(&of_bytecode, -1));
    uint64_t made = cursor_varint(&cursor); /* for the prologue */
    size_t at = 0;
    for (size_t size; (size = size_of_bytecode(table, str_skip(buffer_str(&code), at)));) {
        v8_position_list_add(v8, &list, (int64_t)made,
                             v8_positions_find(&of_bytecode, (int64_t)at));
        made += cursor_varint(&cursor);
        at += size;
    }
    if (at != length || cursor.overrun || cursor.rest.len)
        list.count = 0;
    *positions = v8_position_list_keep(v8, &list);
}
