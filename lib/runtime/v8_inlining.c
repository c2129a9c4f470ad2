#include "runtime/v8_inlining.h"

#include "base/cursor.h"
#include "runtime/v8_maglev.h"

enum {
    MOST_INLININGS = 4096,
    INLINING_SIZE = 16, /* the position of the call, and the index of the callee among literals */
    CALLS_ITSELF = -1,  /* in place of that index */
    MOST_RETURNS = 4096,
    ENTRY_LENGTH = 3, /* there is an entry for each exit */
    ENTRY_RETURN_OFFSET = 2
};

static const struct v8_function *function_in(struct v8 *v8, uint64_t value)
{
    uint32_t wrapper_type = v8->symbols->shared_wrapper_type;
    if (wrapper_type && v8_type_of(v8, &value) == wrapper_type)
        value = v8_word(v8, value, V8_SHARED_WRAPPER_SHARED);
    return v8_function_at(v8, value);
}

static bool read_inlinings(struct v8 *v8, struct v8_code *code)
{
    SCOPED_BUFFER(bytes);
    if (!v8_add_bytes(v8, v8_deopt_item(v8, code, V8_DEOPT_INLININGS), &bytes) ||
        bytes.len / INLINING_SIZE > MOST_INLININGS)
        return false;
    uint64_t literals = v8_deopt_item(v8, code, V8_DEOPT_LITERALS);
    size_t count = bytes.len / INLINING_SIZE;
    struct v8_inlining *inlinings = arena_alloc(&v8->vm.arena, count * sizeof *inlinings);
    for (size_t i = 0; i < count; i++) {
        struct cursor cursor = cursor_over(str_skip(buffer_str(&bytes), i * INLINING_SIZE));
        inlinings[i].call = v8_position_unpack(cursor_u64(&cursor));
        uint32_t index = cursor_u32(&cursor);
        inlinings[i].function = index == (uint32_t)CALLS_ITSELF
                                    ? code->function
                                    : function_in(v8, v8_array_item(v8, literals, index));
        /* The collector may have been at work, so the next view tries again. */
        if (!inlinings[i].function)
            code->key = 0;
    }
    code->inlinings = inlinings;
    code->inlining_count = count;
    return true;
}

bool v8_inlining_read(struct v8 *v8, uint64_t table, struct v8_code *code)
{
    code->function = function_in(v8, v8_deopt_item(v8, code, V8_DEOPT_SHARED));
    code->first_exit = (uint32_t)v8_smi_value(v8_deopt_item(v8, code, V8_DEOPT_FIRST_EXIT));
    if (!code->function || !read_inlinings(v8, code))
        return false;
    return code->is_maglev && v8->version->lacks_maglev_positions
               ? v8_maglev_make_positions(v8, code)
               : v8_positions_read(v8, table, &code->positions);
}

static uint64_t read_return_of(struct v8 *v8, const struct v8_code *code, uint64_t exit_offset)
{
    if (code->is_maglev)
        return v8_maglev_return_of(v8, code, exit_offset);
    uint64_t entry =
        V8_DEOPT_ENTRIES + (exit_offset - code->first_exit) / V8_EXIT_SIZE * ENTRY_LENGTH;
    uint64_t offset = (uint32_t)v8_smi_value(v8_deopt_item(v8, code, entry + ENTRY_RETURN_OFFSET));
    return offset < code->first_exit ? offset : 0;
}

/*
 * When V8 gives up on code that is on the stack, it makes each call return to an exit at the end of
 * that code. This is the offset that it returned to before, or 0.
 */
static uint64_t return_of(struct v8 *v8, const struct v8_code *code, uint64_t exit_offset)
{
    uint64_t key = hash_continue(code->key, &exit_offset, sizeof exit_offset);
    uint64_t offset = code->key ? table_get(&v8->returns, key).number : 0;
    if (offset || !(offset = read_return_of(v8, code, exit_offset)))
        return offset;
    if (v8->returns.count >= MOST_RETURNS)
        table_deinit(&v8->returns);
    table_put(&v8->returns, key, TABLE_NUMBER(offset));
    return offset;
}

/* False if it is at an exit that says nothing. */
static bool find_position(struct v8 *v8, const struct v8_code *code, struct v8_position *position)
{
    uint64_t offset = v8->frame->address - code->start, next = offset + v8->frame->is_caller;
    if (code->first_exit && next >= code->first_exit) {
        next = return_of(v8, code, next);
        if (!next)
            return false;
        offset = next - 1;
    }
    *position = v8_positions_find(&code->positions, (int64_t)offset);
    return true;
}

void v8_inlining_add_calls(struct v8 *v8, const struct v8_code *code)
{
    struct v8_position at = V8_NOWHERE;
    bool is_whole = find_position(v8, code, &at) || !code->inlining_count || !v8->frame->depth;
    /* A call is inlined after the one that it is in. */
    for (size_t end = code->inlining_count; (size_t)at.inlining < end;) {
        end = (size_t)at.inlining;
        v8_add_call(v8, code->inlinings[end].function, at.in_source);
        at = code->inlinings[end].call;
    }
    is_whole &= at.inlining == V8_NOT_INLINED;
    if (!is_whole)
        v8_add_call(v8, NULL, V8_NO_POSITION);
    v8_add_call(v8, code->function, is_whole ? at.in_source : V8_NO_POSITION);
}
