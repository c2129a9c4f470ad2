/*
 * The code that V8 compiles as it runs. It is found from an address in it, by searching back for
 * the header that it starts with. A frame's closure would not do: that leads to the newest code of
 * its function, and never to code that was entered in the middle of a loop.
 */
#pragma once

#include "runtime/v8_functions.h"
#include "runtime/v8_positions.h"

enum v8_tier {
    V8_BASELINE,
    V8_OPTIMISED, /* by Maglev or TurboFan */
    V8_REGEXP,
    V8_STUB
};

enum {
    V8_EXIT_SIZE = 4,
    V8_STRETCH_SIZE = 32
};

struct v8_inlining {
    const struct v8_function *function; /* NULL if unknown */
    struct v8_position call;
};

struct v8_code {
    uint64_t header, start, size;
    enum v8_tier tier;
    uint64_t data; /* deoptimisation data, or baseline code's bytecode */
    uint64_t key;  /* no other code has had the same */
    struct v8_tenure tenure;
    struct v8_positions positions;

    const bool *may_be_frameless; /* for each stretch of all but baseline code; may be NULL */
    uint64_t prologue_size;       /* of baseline code, which has a builtin make its frame */

    /* Of optimised code. */
    bool is_maglev; /* in a version that uses it by default */
    const struct v8_function *function;
    const struct v8_inlining *inlinings;
    size_t inlining_count;
    uint64_t first_exit; /* the offset of the calls that deoptimise it */
};

/* What has been found before, and is still there. NULL if there is none at the address. */
const struct v8_code *v8_code_recall(struct v8 *v8, uint64_t address);
/* NULL if there is none. `is_elsewhere` is set if the address is not among such code at all. */
const struct v8_code *v8_code_search(struct v8 *v8, uint64_t address, bool *is_elsewhere);
