/*
 * An interpreted or baseline frame holds its function's bytecode. That is in the old space, but
 * does not say whose it is. The frame's closure or feedback vector does, and is believed if the
 * function that it leads to has that bytecode.
 */
#pragma once

#include "runtime/v8_functions.h"
#include "runtime/v8_positions.h"

struct v8_bytecode {
    const struct v8_function *function;
    struct v8_positions positions; /* if lines are wanted */

    uint64_t shared, function_key;
    uint64_t hash; /* of its first bytes */
    struct v8_tenure tenure;
};

/* For v8_tenure.h. A baseline frame has an object that lasts longer than many a closure. */
static inline uint64_t v8_witness_of_bytecode(const struct v8 *v8)
{
    uint64_t feedback = v8_slot(v8, V8_SLOT_BYTECODE_OFFSET);
    return v8_is_pointer(feedback) ? feedback : v8_slot(v8, V8_SLOT_CLOSURE);
}

/* The bytecode that the value is or holds, as baseline code and a function's data do. Or 0. */
uint64_t v8_bytecode_in(struct v8 *v8, uint64_t value);
/*
 * NULL unless the frame at the frame pointer is shown to run it. If it is certain to be interpreted
 * or baseline, what an earlier frame has shown will do.
 */
const struct v8_bytecode *v8_bytecode_of_frame(struct v8 *v8, uint64_t object, bool is_certain);
/* Adds the function of the frame at the frame pointer, if that is found. */
bool v8_add_interpreted(struct v8 *v8, bool is_certain, bool is_in_handler);
