/*
 * The weight of a stack: a 128-bit fixed-point number with 12 decimals. Sums of 64-bit counts and
 * of fractions are both exact, so they do not depend on the order of the input.
 */
#pragma once

#include "base/buffer.h"

typedef unsigned __int128 weight_t;

#define WEIGHT_DECIMALS 12
#define WEIGHT_ONE UINT64_C(1000000000000)
/* Readers refuse a total above this, 8e22, so that a weight times 4,000 cannot overflow. */
#define WEIGHT_LIMIT ((weight_t)1 << 116)

static inline weight_t weight_of(uint64_t count)
{
    return (weight_t)count * WEIGHT_ONE;
}

/* The whole number nearest to a sum of weights' values. */
static inline weight_t weight_nearest(double value)
{
    return (weight_t)(value + 0.5) * WEIGHT_ONE;
}

/* Without its fraction. */
static inline uint64_t weight_count(weight_t weight)
{
    return (uint64_t)(weight / WEIGHT_ONE);
}

static inline double weight_value(weight_t weight)
{
    return (double)weight / (double)WEIGHT_ONE;
}

/* In percent; 0 of nothing. */
static inline double weight_share(weight_t part, weight_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

/* "12", "0.125", or "6.12e+08" as awk prints a large sum. A value past the limit saturates. */
bool weight_parse(struct str text, weight_t *weight);
/* As few decimals as it needs. With `grouped`, commas between thousands. */
void weight_print(struct buffer *out, weight_t weight, bool grouped);
/* To the nearest multiple of `step`. */
static inline weight_t weight_round(weight_t weight, weight_t step)
{
    return (weight + step / 2) / step * step;
}

/* Nanoseconds as "612 ms" or "1.25 s": three significant digits, but no whole ones lost. */
void weight_print_time(struct buffer *out, weight_t weight);
/* Bytes likewise, as "512 B" or "1.25 GB", in powers of 1000. */
void weight_print_size(struct buffer *out, weight_t weight);
/* Rounded to the nearest; saturates at the limit. */
weight_t weight_scale(weight_t weight, long double factor);
