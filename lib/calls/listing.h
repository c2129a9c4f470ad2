/* Every call on a line of its own, under its process and thread. Memory grows with what is kept. */
#pragma once

#include "base/writer.h"
#include "calls/pairing.h"

#define CALL_INDENT 2 /* spaces for each level of a tree */

struct call_limits {
    size_t max_depth; /* 0 for no limit */
    uint64_t min_time_ns;
};

struct listed_call {
    uint64_t entry_ns, duration_ns;
    uint32_t function, depth;
    unsigned flaws;
    uint64_t branches;
};

typedef ARRAY(struct listed_call) listed_calls;

/* Call call_listing_init(), and give `observer` to the pairing. */
struct call_listing {
    struct call_observer observer;
    struct call_limits limits;
    ARRAY(listed_calls) by_thread; /* each call before those it made */
};

void call_listing_init(struct call_listing *listing, struct call_limits limits);
/* `separator` is NULL for aligned columns. */
void call_listing_print(const struct call_listing *listing, const struct pairing *pairing,
                        const char *separator, struct writer *out);
void call_listing_deinit(struct call_listing *listing);
