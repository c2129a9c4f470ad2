#include "gate/wording.h"

#include <math.h>

void wording_add_weight(struct buffer *out, const struct comparison *comparison, double weight)
{
    const struct measure *measure = &comparison->measure;
    weight_t exact = weight_scale(WEIGHT_ONE, weight);
    if (measure_is_time(measure)) {
        weight_print_time(out, exact);
    } else if (measure_is_size(measure)) {
        weight_print_size(out, exact);
    } else {
        /* At least three digits, as times and sizes have. */
        weight_t step = WEIGHT_ONE;
        while (step > 1 && exact < 100 * step)
            step /= 10;
        weight_print(out, weight_round(exact, step), true);
        if (measure_is_known(measure))
            buffer_add_text(out, strcmp(measure->unit, UNIT_SAMPLES) == 0 ? " samples" : " events");
    }
}

static double percent_of_old(const struct slowdown *slowdown, double weight)
{
    return 100 * weight / slowdown->total.weights[SIDE_OLD];
}

void wording_add_change(struct buffer *out, const struct comparison *comparison,
                        const struct slowdown *slowdown, const struct change *change)
{
    bool is_total = change == &slowdown->total;
    buffer_add_text(out, !is_total || slowdown->total_grew ? "grew from " : "went from ");
    wording_add_weight(out, comparison, change->weights[SIDE_OLD]);
    buffer_add_text(out, " to ");
    wording_add_weight(out, comparison, change->weights[SIDE_NEW]);
    buffer_printf(out, " (%+.1f%%%s", percent_of_old(slowdown, change_gain(change)),
                  is_total ? "" : " of the old total");
    if (change->noise > 0)
        buffer_printf(out, ", noise %.1f%%", percent_of_old(slowdown, change->noise));
    buffer_add_char(out, ')');
}

void wording_add_verdict(struct buffer *out, const struct comparison *comparison,
                         const struct slowdown *slowdown)
{
    if (slowdown->verdict == VERDICT_CANNOT_TELL)
        buffer_printf(out, "cannot tell at %g%%", slowdown->percent);
    else
        buffer_printf(out, "%s by more than %g%%",
                      slowdown->verdict == VERDICT_NOT_SLOWER ? "not slower"
                      : slowdown->total_grew                  ? "slower"
                                                              : "a function is slower",
                      slowdown->percent);
    buffer_add_text(out, ": the total ");
    wording_add_change(out, comparison, slowdown, &slowdown->total);
    if (slowdown->is_even)
        buffer_add_text(out, ", spread evenly over the functions");
}

void wording_add_advice(struct buffer *out, const struct slowdown *slowdown)
{
    const struct doubt *doubt = &slowdown->doubt;
    double detectable = percent_of_old(slowdown, doubt->change.noise);
    buffer_printf(out, "the runs are too %s: only growth of %s over %.1f%% would show; ",
                  doubt->sample_factor > 0 ? "short" : "few for how much they differ",
                  doubt->change.function.len ? "one function" : "the total", detectable);
    if (doubt->runs_needed)
        buffer_printf(out, "give %zu runs a side, or ", doubt->runs_needed);
    if (doubt->sample_factor > 0)
        buffer_printf(out, "take %.0f times as many samples in each run", doubt->sample_factor);
    else
        buffer_printf(out, "raise the limit to %.0f%%", floor(detectable) + 1);
}
