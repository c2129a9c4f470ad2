/* How to step from code that was interrupted, and so may have no frame. See v8_shape.h. */
#pragma once

#include "runtime/v8_code.h"

enum v8_footing {
    V8_HAS_FRAME,
    V8_HAS_NO_FRAME,   /* the frame's rule has been set to one that goes without */
    V8_HAS_LOST_CALLER /* no frame either. The frame pointer is all that is known of its caller. */
};

/* Fills in `may_be_frameless`, while the code can still be read. */
void v8_mark_frameless_stretches(struct v8 *v8, struct v8_code *code);

/* Both are of the frame in hand, which may be a caller's. */
enum v8_footing v8_footing_in_builtin(struct v8 *v8, const struct v8_builtin *builtin,
                                      uint64_t elf_address);
enum v8_footing v8_footing_in_code(struct v8 *v8, const struct v8_code *code);
