/* The running mean and variance of a series of numbers, by Welford's method. Zeroed is empty. */
#pragma once

#include <math.h>
#include <stdint.h>

struct series {
    uint64_t count;
    double mean;
    double squares; /* the sum of squared distances from the mean */
};

/* Pools two series. */
static inline void series_merge(struct series *series, struct series other)
{
    if (!other.count)
        return;
    double distance = other.mean - series->mean;
    double share = (double)other.count / ((double)series->count + (double)other.count);
    series->squares += other.squares + distance * distance * (double)series->count * share;
    series->mean += distance * share;
    series->count += other.count;
}

static inline void series_add(struct series *series, double value)
{
    series_merge(series, (struct series){1, value, 0});
}

static inline double series_variance(const struct series *series)
{
    return series->count > 1 ? series->squares / (double)(series->count - 1) : 0;
}

/* What perf calls stddev: the standard error of the mean, as a percentage of the mean. */
static inline double series_error_percent(const struct series *series)
{
    return series->mean > 0
               ? 100 * sqrt(series_variance(series) / (double)series->count) / series->mean
               : 0;
}
