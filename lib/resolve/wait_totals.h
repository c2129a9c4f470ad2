/* How a recording of waits went, and what is said of that at the end. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Why some time is in a sample with no stack. */
enum unsampled_cause {
    UNSAMPLED_RUN,
    UNSAMPLED_WAIT,
    UNSAMPLED_LOSS,
    UNSAMPLED_CAUSES
};

/* Zeroed is empty. */
struct wait_totals {
    uint64_t switches, running_ns; /* of all the threads, whether or not running counts */
    uint64_t counted_ns;           /* the weight of all samples */
    uint64_t shared_ns;            /* the part of that which went to the stack of another sample */
    uint64_t unsampled_ns[UNSAMPLED_CAUSES];
    uint64_t woken_ns, no_waker_ns; /* of the waits that ended; those of them with no waker */
    bool reading_was_forbidden;
};

struct wait_report {
    uint64_t duration_ns;
    bool user_only, has_wakers, is_of_some_cpus;
};

/* The notices for what is over 1% of the time. */
void wait_totals_report(const struct wait_totals *totals, struct wait_report run,
                        const struct notices *notices);
/* For the closing line. Appends nothing unless the target was slowed by much. */
void wait_totals_add_cost(struct buffer *out, const struct wait_totals *totals,
                          struct wait_report run);
