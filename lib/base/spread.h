/* The mean and variance of a series, by Welford's method. Zeroed is empty. */
#pragma once

#include <math.h>
#include <stdint.h>

struct spread {
    uint64_t count;
    double mean;
    double squares; /* the sum of squared distances from the mean */
};

/* Pools two series. */
static inline void spread_merge(struct spread *spread, struct spread other)
{
    if (!other.count)
        return;
    double distance = other.mean - spread->mean;
    double share = (double)other.count / ((double)spread->count + (double)other.count);
    spread->squares += other.squares + distance * distance * (double)spread->count * share;
    spread->mean += distance * share;
    spread->count += other.count;
}

static inline void spread_add(struct spread *spread, double value)
{
    spread_merge(spread, (struct spread){1, value, 0});
}

static inline double spread_variance(const struct spread *spread)
{
    return spread->count > 1 ? spread->squares / (double)(spread->count - 1) : 0;
}

/* What perf calls stddev: the standard error of the mean, as a percentage of the mean. */
static inline double spread_error_percent(const struct spread *spread)
{
    return spread->mean > 0
               ? 100 * sqrt(spread_variance(spread) / (double)spread->count) / spread->mean
               : 0;
}
