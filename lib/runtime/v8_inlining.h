/*
 * Optimised code names its function, and those that were inlined into it, in the data that it keeps
 * for deoptimisation. Its source positions say which of those each instruction came from.
 */
#pragma once

#include "runtime/v8_code.h"

/* `index` is an enum v8_deopt_index, or beyond those. */
static inline uint64_t v8_deopt_item(struct v8 *v8, const struct v8_code *code, uint64_t index)
{
    return v8_array_item(v8, code->data, v8->version->literals_index + index);
}

/* Fills in the rest of optimised code, given its table of positions. */
bool v8_inlining_read(struct v8 *v8, uint64_t table, struct v8_code *code);
/* Adds the calls that the frame in hand is in. */
void v8_inlining_add_calls(struct v8 *v8, const struct v8_code *code);
