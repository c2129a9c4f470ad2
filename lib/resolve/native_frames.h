/* The user part of a sample's native stack, as it is seen for weaving. */
#pragma once

#include "resolve/walker.h"
#include "runtime/interpreter.h"

#define NO_HOST SIZE_MAX

struct native_frame {
    struct location location;
    uint64_t sp, end; /* of its part of the stack; `end` is 0 if they are not known */
    bool is_interpreters, is_host;
    enum native_role role;
};

typedef ARRAY(struct native_frame) native_frames; /* leaf first */
typedef ARRAY(size_t) run_hosts; /* for each run: which of those it is above, or NO_HOST */

/*
 * Replaces `natives` with those of the chain that the walker has just made. Only that language's
 * interpreter counts as one; with NULL, any.
 */
void native_frames_list(native_frames *natives, struct walker *walker, const struct chain *chain,
                        const struct language *language);
/* JIT code may have taken the place of the loop, or be called by it, or be a library's. */
void native_frames_place_jit_code(native_frames *natives, const struct language *language);

size_t native_frames_count_loops(const native_frames *natives);
/* NO_HOST if there is none from there outwards. */
size_t native_frames_next_loop(const native_frames *natives, size_t from);

static inline bool role_only_passes_on(enum native_role role)
{
    return role == ROLE_DISPATCH || role == ROLE_CALLER;
}
