#include "runtime/v8_code.h"

#include "base/cursor.h"
#include "runtime/v8_bytecode.h"
#include "runtime/v8_inlining.h"
#include "runtime/v8_leaf.h"

#define LARGEST_CODE MIB
#define SEARCHED_AT_ONCE (4 * KIB) /* it divides any page size */

enum {
    HEADER_ALIGNMENT = 16,
    KIND_MASK = 0xf
};

/* The Code object of what starts with a header there, or 0. */
static uint64_t code_object_at(struct v8 *v8, uint64_t header)
{
    uint64_t object = header + 1;
    if (!v8->version->code_stream)
        return v8_as(v8, object, v8->symbols->code_type) == object ? object : 0;
    uint64_t code = v8_as(v8, v8_word(v8, object, V8_STREAM_CODE), v8->symbols->code_type);
    return v8_word(v8, code, v8->version->code_stream) == object ? code : 0;
}

static enum v8_tier tier_of(const struct v8 *v8, uint32_t kind)
{
    if (kind >= v8->symbols->baseline_kind)
        return kind == v8->symbols->baseline_kind ? V8_BASELINE : V8_OPTIMISED;
    return kind == v8->version->regexp_kind ? V8_REGEXP : V8_STUB;
}

/* Fills in the first group of `code`, and returns its object or 0. */
static uint64_t read_header(struct v8 *v8, uint64_t header, struct v8_code *code)
{
    const struct v8_version *version = v8->version;
    uint64_t object = code_object_at(v8, header);
    uint32_t kind = v8_u32(v8, object, version->code_flags) & KIND_MASK;
    *code =
        (struct v8_code){.header = header,
                         .start = version->code_start ? v8_word(v8, object, version->code_start)
                                                      : header + v8->symbols->code_header_size,
                         .size = v8_u32(v8, object, version->code_size),
                         .tier = tier_of(v8, kind),
                         .is_maglev = version->has_maglev && kind == v8->symbols->baseline_kind + 1,
                         .data = v8_word(v8, object, version->code_data),
                         .tenure = v8_tenure_begin(v8->frame)};
    uint64_t id =
        code->tier == V8_OPTIMISED ? v8_deopt_item(v8, code, V8_DEOPT_OPTIMISATION_ID) : 0;
    uint64_t identity[] = {object, code->start, code->size, code->tier, code->data, id};
    code->key = hash_continue(0, identity, sizeof identity);
    return code->start - header < SEARCHED_AT_ONCE && code->size <= LARGEST_CODE ? object : 0;
}

const struct v8_code *v8_code_recall(struct v8 *v8, uint64_t address)
{
    size_t count = array_upper_bound(&v8->codes, address);
    struct v8_code *code = count ? v8->codes.items[count - 1].code : NULL, now;
    if (!code || address - code->start >= code->size)
        return NULL;
    uint64_t witness =
        code->tier == V8_BASELINE ? v8_witness_of_bytecode(v8) : v8_slot(v8, V8_SLOT_CLOSURE);
    if (v8_tenure_holds(&code->tenure, v8->frame, witness))
        return code;
    if (!v8_is_there(v8, code->header))
        return v8_tenure_outlasts_memory(&code->tenure, v8->frame) ? code : NULL;
    if (!read_header(v8, code->header, &now) || now.key != code->key)
        return NULL;
    /* The frame at a leaf's frame pointer may be its caller's. */
    v8_tenure_renew(&code->tenure, v8->frame, v8->frame->is_caller ? witness : 0);
    return code;
}

/* Instructions may look like a header, but do not lead to an object that leads back to them. */
static bool is_header(struct v8 *v8, uint64_t address, const char *bytes)
{
    uint64_t words[2];
    memcpy(words, bytes, sizeof words);
    if (v8->code_map ? words[0] != v8->code_map
                     : !v8_is_pointer(words[0]) || !v8_is_pointer(words[1]))
        return false;
    if (!code_object_at(v8, address))
        return false;
    v8->code_map = words[0];
    return true;
}

/* The last one before the address, or 0. */
static uint64_t find_header(struct v8 *v8, uint64_t address)
{
    char bytes[SEARCHED_AT_ONCE];
    uint64_t end = address - address % HEADER_ALIGNMENT;
    while (end && address - end < LARGEST_CODE) {
        uint64_t start = (end - 1) - (end - 1) % SEARCHED_AT_ONCE;
        if (!remote_try_uncached(v8->memory, start, bytes, end - start))
            return 0;
        while (end > start) {
            end -= HEADER_ALIGNMENT;
            if (is_header(v8, end, bytes + (end - start)))
                return end;
        }
    }
    return 0;
}

static bool read_baseline(struct v8 *v8, uint64_t table, struct v8_code *code)
{
    SCOPED_BUFFER(sizes);
    uint64_t bytecode = v8_bytecode_in(v8, code->data);
    if (!bytecode || !v8_add_bytes(v8, table, &sizes))
        return false;
    struct cursor cursor = cursor_over(buffer_str(&sizes));
    code->prologue_size = cursor_varint(&cursor);
    code->data = bytecode;
    if (v8->frame->wants_lines)
        v8_positions_of_baseline(v8, buffer_str(&sizes), bytecode, &code->positions);
    return true;
}

/* It takes the place of any that it overlaps. */
static const struct v8_code *remember(struct v8 *v8, const struct v8_code *found)
{
    struct v8_code *code = arena_alloc(&v8->vm.arena, sizeof *code);
    *code = *found;
    array_reserve(&v8->codes, v8->codes.count + 1);
    struct v8_code_range *ranges = v8->codes.items;
    size_t end = array_upper_bound(&v8->codes, code->start + code->size - 1), first = end;
    while (first && ranges[first - 1].start + ranges[first - 1].code->size > code->start) {
        const struct v8_code *old = ranges[--first].code;
        code->tenure.is_contested |=
            old->function != code->function && v8_tenure_is_recent(&old->tenure, v8->frame);
    }
    memmove(ranges + first + 1, ranges + end, (v8->codes.count - end) * sizeof *ranges);
    ranges[first] = (struct v8_code_range){code->start, code};
    v8->codes.count = v8->codes.count + 1 - (end - first);
    return code;
}

const struct v8_code *v8_code_search(struct v8 *v8, uint64_t address, bool *is_elsewhere)
{
    struct v8_code code;
    uint64_t header = find_header(v8, address);
    uint64_t object = header ? read_header(v8, header, &code) : 0;
    uint64_t table = v8_word(v8, object, v8->version->code_positions);
    bool is_found = object && address - code.start < code.size &&
                    (code.tier != V8_BASELINE || read_baseline(v8, table, &code)) &&
                    (code.tier != V8_OPTIMISED || v8_inlining_read(v8, table, &code));
    *is_elsewhere = !object || address - code.start >= code.size;
    if (is_found && code.tier != V8_BASELINE)
        v8_mark_frameless_stretches(v8, &code);
    return is_found ? remember(v8, &code) : NULL;
}
