#include "probe/avx_length.h"

#include "base/cursor.h"

enum {
    PREFIX_VEX_2 = 0xc5,
    PREFIX_VEX_3 = 0xc4,
    OPCODE_VZERO = 0x77,
};

enum opcode_map {
    MAP_0F = 1,
    MAP_0F38 = 2,
    MAP_0F3A = 3,
    MAP_5 = 5,
    MAP_6 = 6,
};

enum {
    MODE_NO_DISPLACEMENT,
    MODE_DISPLACEMENT_8,
    MODE_DISPLACEMENT_32,
    MODE_REGISTER,
    BASE_IS_IN_SIB = 4,
    BASE_IS_DISPLACEMENT = 5,
};

static uint8_t take_byte(struct cursor *cursor)
{
    uint8_t byte;
    cursor_copy(cursor, &byte, sizeof byte);
    return byte;
}

/* Returns the opcode map, or 0 if there is no such prefix. */
static unsigned take_prefix(struct cursor *cursor)
{
    uint8_t prefix = take_byte(cursor);
    uint8_t first = take_byte(cursor);
    if (prefix == PREFIX_VEX_2)
        return MAP_0F;
    cursor_bytes(cursor, prefix == PREFIX_EVEX ? 2 : 1);
    if (prefix == PREFIX_VEX_3)
        return first & 0x1f;
    return prefix == PREFIX_EVEX ? first & 0x07 : 0;
}

/* The ModR/M byte, and what it calls for. */
static void skip_operands(struct cursor *cursor)
{
    uint8_t modrm = take_byte(cursor);
    unsigned mode = modrm >> 6;
    unsigned base = modrm & 0x07;
    if (mode == MODE_REGISTER)
        return;
    if (base == BASE_IS_IN_SIB)
        base = take_byte(cursor) & 0x07;
    if (mode == MODE_DISPLACEMENT_8)
        cursor_bytes(cursor, sizeof(uint8_t));
    else if (mode == MODE_DISPLACEMENT_32 || base == BASE_IS_DISPLACEMENT)
        cursor_bytes(cursor, sizeof(uint32_t));
}

static bool has_immediate(unsigned map, uint8_t opcode)
{
    /* Shifts, shuffles, comparisons, and moves of a word. */
    return map == MAP_0F3A ||
           (map == MAP_0F && char_is_one_of((char)opcode, "\x70\x71\x72\x73\xc2\xc4\xc5\xc6"));
}

size_t avx_length(struct str code)
{
    struct cursor cursor = cursor_over(code);
    unsigned map = take_prefix(&cursor);
    if (map != MAP_0F && map != MAP_0F38 && map != MAP_0F3A && map != MAP_5 && map != MAP_6)
        return 0;
    uint8_t opcode = take_byte(&cursor);
    if (map != MAP_0F || opcode != OPCODE_VZERO)
        skip_operands(&cursor);
    cursor_bytes(&cursor, has_immediate(map, opcode));
    return cursor.overrun ? 0 : code.len - cursor.rest.len;
}
