/* Clocks, in nanoseconds. */
#pragma once

#include "base/str.h"

#include <time.h>

static inline uint64_t clock_ns_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return clock_ns_of(now);
}

/* For lengths of time. To compare with the time of a live record, see process/kernel_clock.h. */
static inline uint64_t clock_now_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

static inline double clock_seconds(uint64_t time_ns)
{
    return (double)time_ns / (double)NS_PER_S;
}

/* One moment by the samples' clock and by the time of day, since 1970. Zeroed is unknown. */
struct clock_reference {
    uint64_t time_ns, wall_ns;
};

/* 0 if the reference is unknown. */
static inline uint64_t clock_to_wall_ns(struct clock_reference clock, uint64_t time_ns)
{
    return clock.wall_ns ? clock.wall_ns - clock.time_ns + time_ns : 0;
}

/* Whether they give a sample the same time of day, to within `slack_ns`. */
static inline bool clocks_agree(struct clock_reference a, struct clock_reference b,
                                uint64_t slack_ns)
{
    return clock_to_wall_ns(a, 0) - clock_to_wall_ns(b, 0) + slack_ns <= 2 * slack_ns;
}
