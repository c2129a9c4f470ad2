/*
 * Maglev's code has an *exit* at its end for each place where V8 may give up on it: a check jumps
 * there when it fails, and a call is made to return there. In 13.6 those are all that has a source
 * position, so what lies between two of them is given to the innermost call that holds both.
 */
#pragma once

#include "runtime/v8_code.h"

/* The offset that a call returned to before it was given that exit; 0 if there is none. */
uint64_t v8_maglev_return_of(struct v8 *v8, const struct v8_code *code, uint64_t exit_offset);
/* Makes positions from those of the exits. The code's inlinings must have been read. */
bool v8_maglev_make_positions(struct v8 *v8, struct v8_code *code);
