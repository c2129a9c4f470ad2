#include "runtime/v8_maglev.h"

#include "base/cursor.h"
#include "unwind/aarch64_scan.h"

/* The table of safepoints, which follows the instructions. */
enum {
    SAFEPOINT_COUNT = 4,
    SAFEPOINT_FORMAT = 8, /* whether they have exits, and then three sizes of three bits each */
    FIRST_SAFEPOINT = 16,
    MOST_SAFEPOINTS = 16384
};

/* The first byte of a relocation, in 13.6. Unless its low bits are all set, it is the only one. */
enum {
    LONG_TAG = 3,
    MODE_SHIFT = 2,
    MODE_FIRST_WITH_NUMBER = 15,
    MODE_POSITION = 17,
    MODE_INLINING = 18,
    MODE_REASON = 19,
    MODE_LONG_STEP = 22
};

/* An offset in the code that leads to an exit. */
struct anchor {
    uint64_t offset, exit_offset;
};

typedef ARRAY(struct anchor) anchors;
typedef ARRAY(struct v8_position) exit_positions;

static uint64_t take_number(struct cursor *cursor, size_t size)
{
    uint64_t number = 0;
    cursor_copy(cursor, &number, size);
    return number;
}

/* A call's anchor is its last byte. */
static bool add_calls(struct v8 *v8, const struct v8_code *code, anchors *list)
{
    SCOPED_BUFFER(bytes);
    uint64_t table = code->start + code->size;
    size_t count = remote_u32(v8->memory, table + SAFEPOINT_COUNT);
    uint32_t format = remote_u32(v8->memory, table + SAFEPOINT_FORMAT);
    size_t registers_size = format >> 1 & 7, offset_size = format >> 4 & 7,
           index_size = format >> 7 & 7;
    size_t rest_size = 1 + registers_size; /* which say where the frame has pointers */
    if (!(format & 1))
        return true;
    if (count > MOST_SAFEPOINTS ||
        !remote_add(v8->memory, table + FIRST_SAFEPOINT,
                    count * (2 * offset_size + index_size + rest_size), &bytes))
        return false;
    for (struct cursor cursor = cursor_over(buffer_str(&bytes)); cursor.rest.len;) {
        uint64_t returns_to = take_number(&cursor, offset_size);
        cursor_bytes(&cursor, index_size);
        uint64_t exit_plus_one = take_number(&cursor, offset_size);
        cursor_bytes(&cursor, rest_size);
        if (exit_plus_one && returns_to)
            array_push(list, (struct anchor){returns_to - 1, exit_plus_one - 1});
    }
    return true;
}

uint64_t v8_maglev_return_of(struct v8 *v8, const struct v8_code *code, uint64_t exit_offset)
{
    anchors calls = {0};
    uint64_t found = 0;
    add_calls(v8, code, &calls);
    array_each (call, &calls)
        found = call->exit_offset == exit_offset ? call->offset + 1 : found;
    array_deinit(&calls);
    return found;
}

/* Where a conditional jump at that offset leads; 0 if there is none. */
static uint64_t target_of_check(const struct cpu *cpu, struct str code, size_t at)
{
    if (cpu->elf_machine == EM_AARCH64) {
        uint32_t instruction = aarch64_instruction_at(code, at);
        int64_t distance = (int32_t)(instruction << 8) >> 13;
        return at % AARCH64_INSTRUCTION_SIZE == 0 && instruction >> 24 == 0x54 /* b.cond */
                   ? at + (uint64_t)distance * AARCH64_INSTRUCTION_SIZE
                   : 0;
    }
    struct cursor cursor = cursor_over(str_skip(code, at));
    if ((take_number(&cursor, 2) & 0xf0ff) != 0x800f) /* jcc, with a distance of four bytes */
        return 0;
    int64_t distance = (int32_t)cursor_u32(&cursor);
    return code.len - cursor.rest.len + (uint64_t)distance;
}

static bool add_checks(struct v8 *v8, const struct v8_code *code, anchors *list)
{
    SCOPED_BUFFER(bytes);
    struct str body = {buffer_reserve(&bytes, code->first_exit), code->first_exit};
    if (!remote_try_uncached(v8->memory, code->start, bytes.bytes, body.len))
        return false;
    for (size_t at = 0; at < body.len; at++) {
        uint64_t target = target_of_check(v8->frame->cpu, body, at);
        if (target >= code->first_exit && target < code->size)
            array_push(list, (struct anchor){at, target});
    }
    return true;
}

/* Relocations are written from the end of their array towards its start. */
static uint32_t drop_number(struct str *bytes, size_t size)
{
    uint32_t number = 0;
    for (size_t i = 0; i < size && bytes->len; i++)
        number |= (uint32_t)(uint8_t)bytes->ptr[--bytes->len] << 8 * i;
    return number;
}

/* Each exit has a position and then an inlining, among other relocations. */
static void add_exit_positions(struct str relocations, exit_positions *exits)
{
    int32_t in_source = V8_NO_POSITION;
    while (relocations.len) {
        uint32_t first = drop_number(&relocations, 1), mode = first >> MODE_SHIFT;
        if ((first & LONG_TAG) != LONG_TAG)
            continue;
        /* The step from the last one is a byte, or in a mode of its own, a varint. */
        while (drop_number(&relocations, 1) > INT8_MAX && mode == MODE_LONG_STEP)
            ;
        if (mode < MODE_FIRST_WITH_NUMBER || mode >= MODE_LONG_STEP)
            continue;
        int32_t number =
            (int32_t)drop_number(&relocations, mode == MODE_REASON ? 1 : sizeof number);
        if (mode == MODE_POSITION)
            in_source = number;
        else if (mode == MODE_INLINING)
            array_push(exits, (struct v8_position){in_source, number});
    }
}

/* The position of `later` in the innermost function that holds them both. */
static struct v8_position common_position(const struct v8_code *code, struct v8_position earlier,
                                          struct v8_position later)
{
    while (earlier.inlining != later.inlining) {
        struct v8_position *inner = earlier.inlining > later.inlining ? &earlier : &later;
        if ((size_t)inner->inlining >= code->inlining_count ||
            code->inlinings[inner->inlining].call.inlining >= inner->inlining)
            return V8_NOWHERE;
        *inner = code->inlinings[inner->inlining].call;
    }
    return later;
}

static struct v8_positions join(struct v8 *v8, const struct v8_code *code, const anchors *sorted,
                                const exit_positions *exits)
{
    v8_position_list list = {0};
    struct v8_position last = V8_NOWHERE;
    int64_t next = 0;
    array_each (anchor, sorted) {
        size_t index = (anchor->exit_offset - code->first_exit) / V8_EXIT_SIZE;
        if (index >= exits->count || (int64_t)anchor->offset < next)
            continue;
        v8_position_list_add(v8, &list, next, common_position(code, last, exits->items[index]));
        last = exits->items[index];
        v8_position_list_add(v8, &list, (int64_t)anchor->offset, last);
        next = (int64_t)anchor->offset + 1;
    }
    v8_position_list_add(v8, &list, next, common_position(code, V8_NOWHERE, last));
    return v8_position_list_keep(v8, &list);
}

bool v8_maglev_make_positions(struct v8 *v8, struct v8_code *code)
{
    if (!code->first_exit || (!code->inlining_count && !v8->frame->wants_lines))
        return true;
    SCOPED_BUFFER(relocations);
    anchors list = {0};
    exit_positions exits = {0};
    bool is_read =
        code->first_exit <= code->size && add_calls(v8, code, &list) &&
        add_checks(v8, code, &list) &&
        v8_add_bytes(v8, v8_word(v8, code->header + 1, V8_STREAM_RELOCATIONS), &relocations);
    if (is_read) {
        add_exit_positions(buffer_str(&relocations), &exits);
        array_sort(&list, array_compare_keys);
        code->positions = join(v8, code, &list, &exits);
    }
    array_deinit(&list);
    array_deinit(&exits);
    return is_read;
}
