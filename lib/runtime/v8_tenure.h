/*
 * How long something is known to have been at its address.
 *
 * A program that compiles and drops code all the time may put a function where another was, and its
 * closure where that one's was too. Nothing in memory then tells the two apart, only the times.
 */
#pragma once

#include "runtime/vm.h"

#define V8_RECENT_NS (250 * NS_PER_MS)

struct v8_tenure {
    uint64_t found_at_ns, checked_at_ns; /* the first view that showed it there, and the last */
    bool is_contested;                   /* something else was there shortly before */
};

static inline struct v8_tenure v8_tenure_begin(const struct vm_frame *frame)
{
    return (struct v8_tenure){frame->read_at_ns, frame->read_at_ns};
}

static inline bool v8_tenure_is_checked(const struct v8_tenure *tenure,
                                        const struct vm_frame *frame)
{
    return tenure->checked_at_ns == frame->read_at_ns;
}

static inline bool v8_tenure_is_recent(const struct v8_tenure *tenure, const struct vm_frame *frame)
{
    return frame->sampled_at_ns < tenure->checked_at_ns + V8_RECENT_NS;
}

/* Whether it was there before the sample was taken. */
static inline bool v8_tenure_is_older(const struct v8_tenure *tenure, const struct vm_frame *frame)
{
    return tenure->found_at_ns < frame->sampled_at_ns;
}

/* Whether the sample may be of what was there before it. */
static inline bool v8_tenure_is_in_doubt(const struct v8_tenure *tenure,
                                         const struct vm_frame *frame)
{
    return tenure->is_contested && !v8_tenure_is_older(tenure, frame);
}

/* Whether it may stand in for memory that is no longer there, as when the process has ended. */
static inline bool v8_tenure_outlasts_memory(const struct v8_tenure *tenure,
                                             const struct vm_frame *frame)
{
    return !tenure->is_contested && v8_tenure_is_recent(tenure, frame);
}
