/* The user part of a sample's native stack, as it is seen for weaving. */
#pragma once

#include "resolve/chain.h"
#include "runtime/interpreter.h"

#define NO_HOST SIZE_MAX

struct native_frame {
    const struct location *location;
    uint64_t sp, end; /* of its part of the stack; `end` is 0 if they are not known */
    bool is_interpreters, is_host;
    enum native_role role;
};

typedef ARRAY(struct native_frame) native_frames; /* leaf first */
typedef ARRAY(size_t) run_hosts; /* for each run: which of those it is above, or NO_HOST */
