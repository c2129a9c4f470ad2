/* A script is what V8 has compiled from one file, or from one call of eval. */
#pragma once

#include "runtime/v8_heap.h"

struct v8_script {
    struct str path, short_path;
    uint32_t first_line; /* from 0 */
    uint64_t id;         /* V8 counts them, so it stays when the script moves */

    /* V8 seldom has these, so they are counted in the source when first needed. */
    const uint32_t *line_starts;
    size_t line_count;
    unsigned tries; /* to count them */
    uint64_t tried_at_ns;
};

/* Both count from 1, and are 0 if unknown. */
struct v8_place {
    uint32_t line, column;
};

/* NULL if the object, which is a script, cannot be read for now. */
struct v8_script *v8_script_at(struct v8 *v8, uint64_t object, bool needs_lines);
/* Of the character at that position in the source. */
struct v8_place v8_script_place(const struct v8_script *script, int64_t position);
