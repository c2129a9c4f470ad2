#include "runtime/v8_inlining.h"

#include "base/cursor.h"

enum {
    MOST_INLININGS = 4096,
    INLINING_SIZE = 16, /* the position of the call, and the index of the callee among literals */
    CALLS_ITSELF = -1,  /* in place of that index */
    EXIT_SIZE = 4,
    ENTRY_LENGTH = 3, /* there is an entry for each exit */
    ENTRY_RETURN_OFFSET = 2
};

struct v8_inlining {
    const struct v8_function *function; /* NULL if unknown */
    struct v8_position call;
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
    return code->function && read_inlinings(v8, code) &&
           v8_positions_read(v8, table, &code->positions);
}

/*
 * When V8 gives up on code that is on the stack, it makes each call return to an exit at the end of
 * that code. The exit's entry says where the call was. Negative if it does not.
 */
static int64_t offset_of_frame(struct v8 *v8, const struct v8_code *code)
{
    uint64_t offset = v8->frame->address - code->start, next = offset + v8->frame->is_caller;
    if (!code->first_exit || next < code->first_exit)
        return (int64_t)offset;
    uint64_t entry = V8_DEOPT_ENTRIES + (next - code->first_exit) / EXIT_SIZE * ENTRY_LENGTH;
    int64_t returns_to = v8_smi_value(v8_deopt_item(v8, code, entry + ENTRY_RETURN_OFFSET));
    return returns_to > 0 && (uint64_t)returns_to < code->first_exit ? returns_to - 1 : INT64_MIN;
}

void v8_inlining_add_calls(struct v8 *v8, const struct v8_code *code)
{
    struct v8_position at = v8_positions_find(&code->positions, offset_of_frame(v8, code));
    /* A call is inlined after the one that it is in. */
    for (size_t end = code->inlining_count; (size_t)at.inlining < end;) {
        end = (size_t)at.inlining;
        v8_add_call(v8, code->inlinings[end].function, at.in_source);
        at = code->inlinings[end].call;
    }
    if (at.inlining != V8_NOT_INLINED)
        v8_add_call(v8, NULL, V8_NO_POSITION);
    v8_add_call(v8, code->function, at.inlining == V8_NOT_INLINED ? at.in_source : V8_NO_POSITION);
}
