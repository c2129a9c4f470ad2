#include "runtime/cpython_lines.h"

enum {
    INSTRUCTION_SIZE = 2,
    NO_LINE = INT8_MIN /* in 3.10 */
};

/* From 3.11 an entry's first byte is 1, four bits of its form, and three of its length less one. */
enum {
    STARTS_ENTRY = 0x80,
    LENGTH_BITS = 3,
    FORM_SAME_LINE = 10, /* and the two after it are one and two lines on */
    FORM_NO_COLUMNS = 13,
    FORM_NO_LINE = 15,
    VARINT_BITS = 6,
    VARINT_GOES_ON = 1 << VARINT_BITS
};

static uint32_t moved(uint32_t line, int8_t step)
{
    return (uint32_t)((int64_t)line + step);
}

/* Pairs of steps: to the instruction at which the line changes, and of the line. */
static uint32_t line_in_39(struct str table, uint32_t line, uint64_t offset)
{
    uint64_t start = 0;
    for (; table.len >= 2 && (start += (uint8_t)table.ptr[0]) <= offset; table = str_skip(table, 2))
        line = moved(line, (int8_t)table.ptr[1]);
    return line;
}

/* Pairs: the size of a range of instructions, and the step to its line. */
static uint32_t line_in_310(struct str table, uint32_t line, uint64_t offset)
{
    for (uint64_t end = 0; table.len >= 2; table = str_skip(table, 2)) {
        int8_t step = (int8_t)table.ptr[1];
        line = step == NO_LINE ? line : moved(line, step);
        end += (uint8_t)table.ptr[0];
        if (end > offset)
            return step == NO_LINE ? 0 : line;
    }
    return 0;
}

/* The lowest bit is the sign. */
static uint32_t read_signed_varint(struct str bytes)
{
    uint32_t value = 0;
    for (unsigned i = 0; i < bytes.len && i * VARINT_BITS < 32; i++) {
        value |= (uint32_t)(bytes.ptr[i] & (VARINT_GOES_ON - 1)) << i * VARINT_BITS;
        if (!(bytes.ptr[i] & VARINT_GOES_ON))
            break;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

static uint32_t line_in_311(struct str table, uint32_t line, uint64_t offset)
{
    uint64_t end = 0;
    for (size_t i = 0; i < table.len; i++) {
        unsigned first = (uint8_t)table.ptr[i];
        if (!(first & STARTS_ENTRY))
            continue;
        unsigned form = (first - STARTS_ENTRY) >> LENGTH_BITS;
        if (form >= FORM_NO_COLUMNS && form != FORM_NO_LINE)
            line += read_signed_varint(str_skip(table, i + 1));
        else if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
            line += form - FORM_SAME_LINE;
        end += (uint64_t)INSTRUCTION_SIZE * (first % (1U << LENGTH_BITS) + 1);
        if (end > offset)
            return form == FORM_NO_LINE ? 0 : line;
    }
    return 0;
}

uint32_t cpython_line_at(unsigned minor, struct str table, uint32_t first_line, uint64_t offset)
{
    if (minor < 10)
        return line_in_39(table, first_line, offset);
    return (minor == 10 ? line_in_310 : line_in_311)(table, first_line, offset);
}
