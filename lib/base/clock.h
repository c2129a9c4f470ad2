/* The monotonic clock, which is also the one that prec asks the kernel to stamp samples with. */
#pragma once

#include "base/str.h"

#include <time.h>

static inline uint64_t clock_ns_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return clock_ns_of(now);
}

static inline double clock_seconds(uint64_t time_ns)
{
    return (double)time_ns / (double)NS_PER_S;
}
