#include "gate/noise.h"

/* With more degrees of freedom, Student's t is as good as normal. */
#define MOST_FREEDOM 200.0
#define MOST_RUNS 1000

/* With t = sqrt(freedom) * tan(angle), the density is cos(angle)^(freedom - 1). Simpson's rule. */
static double area_beyond(double angle, double freedom)
{
    const int steps = 128;
    double width = (M_PI_2 - angle) / steps, sum = 0;
    for (int i = 0; i <= steps; i++) {
        double factor = i == 0 || i == steps ? 1 : i % 2 ? 4 : 2;
        sum += factor * pow(fabs(cos(angle + i * width)), freedom - 1);
    }
    return sum * width / 3;
}

double noise_student_quantile(double chance, double freedom)
{
    const int halvings = 32;
    freedom = fmin(freedom, MOST_FREEDOM);
    double wanted = chance * 2 * area_beyond(0, freedom), low = 0, high = M_PI_2;
    for (int i = 0; i < halvings; i++) {
        double middle = (low + high) / 2;
        if (area_beyond(middle, freedom) > wanted)
            low = middle;
        else
            high = middle;
    }
    return sqrt(freedom) * tan(low);
}

/* A count of samples has a variance as large as itself. */
static double sampling_noise(const struct run_weights *weights, const double *periods,
                             double chance)
{
    double variance = 0;
    for (enum side side = 0; side < SIDES; side++)
        variance += weights->of[side].mean * periods[side] / (double)weights->of[side].count;
    return variance > 0 ? noise_student_quantile(chance, MOST_FREEDOM) * sqrt(variance) : 0;
}

static double spread_noise(const struct run_weights *weights, double chance)
{
    const struct series *old = &weights->of[SIDE_OLD], *new = &weights->of[SIDE_NEW];
    double old_count = (double)old->count, new_count = (double)new->count;
    double of_old = series_variance(old) / old_count, of_new = series_variance(new) / new_count;
    double variance = of_old + of_new;
    if (variance <= 0)
        return 0;
    /* A single run is taken to vary as those of the other side do. */
    if (old->count == 1 || new->count == 1)
        return noise_student_quantile(chance, old_count + new_count - 2) *
               sqrt(variance * (old_count + new_count));
    double old_part = of_old / variance, new_part = of_new / variance;
    double freedom =
        1 / (old_part * old_part / (old_count - 1) + new_part * new_part / (new_count - 1));
    return noise_student_quantile(chance, freedom) * sqrt(variance);
}

struct noise noise_of(const struct run_weights *weights, const double *periods, double chance)
{
    return (struct noise){sampling_noise(weights, periods, chance), spread_noise(weights, chance)};
}

size_t noise_runs_needed(const struct run_weights *weights, const double *periods, double chance,
                         double level)
{
    double variances[SIDES];
    for (enum side side = 0; side < SIDES; side++)
        variances[side] = series_variance(&weights->of[side]);
    size_t fewest = weights->of[SIDE_OLD].count < weights->of[SIDE_NEW].count
                        ? weights->of[SIDE_OLD].count
                        : weights->of[SIDE_NEW].count;
    for (size_t runs = fewest + 1; runs <= MOST_RUNS; runs += 1 + runs / 10) {
        struct run_weights more = *weights;
        for (enum side side = 0; side < SIDES; side++) {
            double variance = weights->of[side].count > 1
                                  ? variances[side]
                                  : fmax(variances[SIDE_OLD], variances[SIDE_NEW]);
            more.of[side].count = runs;
            more.of[side].squares = variance * (double)(runs - 1);
        }
        if (noise_level(noise_of(&more, periods, chance)) <= level)
            return runs;
    }
    return 0;
}
