/* How large a difference between two sets of runs chance alone can make. */
#pragma once

#include "base/variance.h"
#include "profile/comparison.h"

/* How often chance alone may fail the total; and again, any of the functions. */
#define FALSE_ALARM_CHANCE 0.01

/* The weight of one thing, such as a function, in the runs of each side. */
struct run_weights {
    struct series of[SIDES];
};

static inline double run_weights_gain(const struct run_weights *weights)
{
    return weights->of[SIDE_NEW].mean - weights->of[SIDE_OLD].mean;
}

/* The gain that chance exceeds only with a given probability, worked out in two ways. */
struct noise {
    double of_sampling; /* from the number of samples; 0 if that is unknown */
    double of_spread;   /* by Welch's t-test; 0 with one run a side */
};

/* The spread includes sampling noise, but a few runs may agree better than they should. */
static inline double noise_level(struct noise noise)
{
    return fmax(noise.of_sampling, noise.of_spread);
}

/* `periods` has the mean weight of a sample on each side, or 0. */
struct noise noise_of(const struct run_weights *weights, const double *periods, double chance);
/* How many runs a side like these would bring the noise down to `level`; 0 if it is too many. */
size_t noise_runs_needed(const struct run_weights *weights, const double *periods, double chance,
                         double level);
/* The value that Student's t exceeds with that probability. `freedom` is at least 1. */
double noise_student_quantile(double chance, double freedom);
