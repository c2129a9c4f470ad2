/*
 * All of V8's code has a frame record while it calls, but a leaf may have none: builtins make one
 * only on the paths that need it, and any code has a prologue and an epilogue. The frame pointer is
 * then still the caller's, and following it would skip that caller.
 *
 * The instructions that come next tell which it is. Code that goes on to make a frame, return or
 * jump elsewhere has none. Code that goes on to call, or to take its frame down, has one.
 */
#pragma once

#include "unwind/rule.h"

struct v8_shape {
    bool is_frameless;           /* false too if the instructions do not say */
    struct place return_address; /* if so; by sp, in a register, or lost */
};

enum {
    V8_MOST_SCANNED_INSTRUCTIONS = 400
};

/* To make one takes longer than most scans. */
struct v8_x86_decoder *v8_x86_decoder_create(void);
void v8_x86_decoder_destroy(struct v8_x86_decoder *decoder);

/* `at` is the offset in `code` of the next instruction. A jump out of `code` leaves the function.
 */
struct v8_shape v8_x86_shape(struct v8_x86_decoder *decoder, struct str code, size_t at);
struct v8_shape v8_aarch64_shape(struct str code, size_t at);

/* Whether the bytes hold an instruction that takes a frame down. It is quick, and errs to yes. */
bool v8_x86_has_epilogue(struct str code);
bool v8_aarch64_has_epilogue(struct str code);
