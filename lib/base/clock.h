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
