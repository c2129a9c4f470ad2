/* Code with no frame keeps its return address in the link register, whatever it does to sp. */
#include "base/array.h"
#include "base/table.h"
#include "runtime/v8_shape.h"
#include "unwind/aarch64_scan.h"

struct scan {
    struct str code;
    ARRAY(uint64_t) pending;
    struct table seen;
};

enum outcome {
    GOES_ON,
    DEAD_END,
    FRAMED,
    FRAMELESS
};

/* mov or add, from sp to x29 */
static bool sets_frame_pointer(uint32_t instruction)
{
    return (instruction & 0xff8003ff) == 0x910003fd;
}

/* ldp x29, x30, from sp or, before a tail call, from x29 */
static bool pops_frame_record(uint32_t instruction)
{
    return (instruction & 0xfe407c1f) == 0xa840781d;
}

/* A switch jumps through a register too, but has just added its table's entry to that. */
static bool is_switch(const struct scan *scan, uint64_t at)
{
    uint32_t before = aarch64_instruction_at(scan->code, at - AARCH64_INSTRUCTION_SIZE);
    return (before & 0xff000000) == 0x8b000000;
}

/* The distance is a number of instructions, in `width` bits from bit `shift`. */
static bool add_branch(struct scan *scan, uint64_t at, unsigned shift, unsigned width)
{
    uint32_t instruction = aarch64_instruction_at(scan->code, at);
    int64_t distance = (int32_t)(instruction << (32 - shift - width)) >> (32 - width);
    uint64_t target = at + (uint64_t)distance * AARCH64_INSTRUCTION_SIZE;
    if (target < scan->code.len)
        array_push(&scan->pending, target);
    return target < scan->code.len;
}

static enum outcome follow(struct scan *scan, uint64_t at)
{
    uint32_t instruction = aarch64_instruction_at(scan->code, at);
    if (aarch64_is_call(instruction) || pops_frame_record(instruction))
        return FRAMED;
    if (sets_frame_pointer(instruction) || instruction == 0xd65f03c0) /* ret */
        return FRAMELESS;
    if ((instruction & 0xfffffc1f) == 0xd61f0000) /* br */
        return is_switch(scan, at) ? DEAD_END : FRAMELESS;
    if ((instruction & 0xfc000000) == 0x14000000) /* b */
        return add_branch(scan, at, 0, 26) ? DEAD_END : FRAMELESS;
    if ((instruction & 0xffe0001f) == 0xd4200000 || (instruction & 0xffff0000) == 0) /* brk, udf */
        return DEAD_END;
    if ((instruction & 0xff000000) == 0x54000000 || /* b.cond */
        (instruction & 0x7e000000) == 0x34000000)   /* cbz, cbnz */
        add_branch(scan, at, 5, 19);
    else if ((instruction & 0x7e000000) == 0x36000000) /* tbz, tbnz */
        add_branch(scan, at, 5, 14);
    return GOES_ON;
}

static enum outcome follow_path(struct scan *scan, uint64_t at)
{
    enum outcome outcome = GOES_ON;
    for (; outcome == GOES_ON; at += AARCH64_INSTRUCTION_SIZE) {
        if (table_get(&scan->seen, at).number || scan->seen.count >= V8_MOST_SCANNED_INSTRUCTIONS)
            return DEAD_END;
        table_add(&scan->seen, at, TABLE_NUMBER(true));
        outcome = follow(scan, at);
    }
    return outcome;
}

struct v8_shape v8_aarch64_shape(struct str code, size_t at)
{
    struct scan scan = {code};
    enum outcome outcome = DEAD_END;
    array_push(&scan.pending, at);
    while (outcome == DEAD_END && scan.pending.count)
        outcome = follow_path(&scan, scan.pending.items[--scan.pending.count]);
    array_deinit(&scan.pending);
    table_deinit(&scan.seen);
    return (struct v8_shape){outcome == FRAMELESS, {AARCH64_LR, PLACE_REGISTER}};
}

bool v8_aarch64_has_epilogue(struct str code)
{
    for (size_t at = 0; at < code.len; at += AARCH64_INSTRUCTION_SIZE)
        if (pops_frame_record(aarch64_instruction_at(code, at)))
            return true;
    return false;
}
