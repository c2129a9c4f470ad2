/*
 * How long something is known to have been at its address.
 *
 * A program that compiles and drops code all the time may put a function where another was, and its
 * closure where that one's was too. Nothing in memory then tells the two apart, only the times.
 *
 * A deep stack has dozens of functions, and to check each in every view would cost more than all
 * the rest. So what has long been in place is trusted for a while, if the frame also holds the
 * *witness* that it did at the last check: the address of another of that function's objects.
 */
#pragma once

#include "runtime/vm.h"

#include <sys/param.h>

#define V8_RECENT_NS (250 * NS_PER_MS)
#define V8_LONGEST_TRUST_NS (2 * NS_PER_S)

struct v8_tenure {
    uint64_t found_at_ns, checked_at_ns; /* the first view that showed it there, and the last */
    uint64_t used_at_ns;                 /* the last view in which it was checked or trusted */
    uint64_t witness;                    /* or 0 */
    bool is_contested;                   /* something else was there shortly before */
};

static inline struct v8_tenure v8_tenure_begin(const struct vm_frame *frame)
{
    return (struct v8_tenure){frame->read_at_ns, frame->read_at_ns, frame->read_at_ns};
}

static inline void v8_tenure_renew(struct v8_tenure *tenure, const struct vm_frame *frame,
                                   uint64_t witness)
{
    tenure->checked_at_ns = tenure->used_at_ns = frame->read_at_ns;
    tenure->witness = witness ? witness : tenure->witness;
}

/* Whether it can do without a check. */
static inline bool v8_tenure_holds(struct v8_tenure *tenure, const struct vm_frame *frame,
                                   uint64_t witness)
{
    uint64_t known_ns = tenure->checked_at_ns - tenure->found_at_ns;
    uint64_t trust_ns = known_ns < V8_RECENT_NS ? 0 : MIN(known_ns / 2, V8_LONGEST_TRUST_NS);
    bool holds = tenure->checked_at_ns == frame->read_at_ns ||
                 (witness && witness == tenure->witness && !tenure->is_contested &&
                  frame->sampled_at_ns < tenure->checked_at_ns + trust_ns);
    if (holds)
        tenure->used_at_ns = frame->read_at_ns;
    return holds;
}

static inline bool v8_tenure_is_recent(const struct v8_tenure *tenure, const struct vm_frame *frame)
{
    return frame->sampled_at_ns < tenure->used_at_ns + V8_RECENT_NS;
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
