#include "gate/causes.h"

/* A function that has this part of a gain explains it. */
#define MOST_OF_IT 0.75
#define NEARLY_ALL_OF_IT 0.9

/* Whether no function got much more of the total's gain than its share. */
static bool is_spread_evenly(const struct evidence *evidence)
{
    const double least_tolerance = 0.07, most_tolerance = 0.25;
    double gain = run_weights_gain(&evidence->total);
    for (uint32_t function = 0; function < evidence->function_count; function++) {
        double share =
            evidence->functions[function].of[SIDE_OLD].mean / evidence->total.of[SIDE_OLD].mean;
        /* A function with most of the total can get but little more than its share. */
        double tolerance = fmax(least_tolerance, fmin(most_tolerance, MOST_OF_IT * (1 - share)));
        if (evidence_true_gain(evidence, function) / gain > share + tolerance)
            return false;
    }
    return true;
}

/* Follows a gain down, for as long as one callee has most of it. That may be under the limit. */
static uint32_t follow_gain(const struct evidence *evidence, uint32_t function, double gain,
                            bool *is_taken)
{
    for (;;) {
        struct call_gain call = evidence->calls[function].callee;
        if (call.function == NO_FUNCTION || is_taken[call.function] ||
            fmin(call.gain, evidence_true_gain(evidence, call.function)) < MOST_OF_IT * gain)
            return function;
        function = call.function;
        is_taken[function] = true;
    }
}

/* What the causes so far account for. */
struct explained {
    double old_weight, gain;
};

/* Whether it grew by much more than is explained, and the rest of it nearly as fast as that part.
 */
static bool grew_as_a_whole(const struct evidence *evidence, uint32_t function,
                            struct explained explained)
{
    const double least_pace = 0.5;
    double gain = evidence_true_gain(evidence, function);
    double rest = evidence->functions[function].of[SIDE_OLD].mean - explained.old_weight;
    return MOST_OF_IT * gain > explained.gain &&
           (gain - explained.gain) * explained.old_weight >= least_pace * explained.gain * rest;
}

/*
 * When a function is called more often, all under it grows alike, and its heaviest callee is only a
 * part of the story. Returns the innermost such function, or NO_FUNCTION.
 */
static uint32_t find_wider_cause(const struct evidence *evidence, const bool *stands_out,
                                 struct explained explained)
{
    double most = 0, least_weight = INFINITY;
    for (uint32_t function = 0; function < evidence->function_count; function++)
        if (stands_out[function] && grew_as_a_whole(evidence, function, explained))
            most = fmax(most, evidence_true_gain(evidence, function));
    uint32_t found = NO_FUNCTION;
    for (uint32_t function = 0; most > 0 && function < evidence->function_count; function++) {
        double weight = evidence->functions[function].of[SIDE_NEW].mean;
        /* In a chain of equal weights, callees were met later. */
        if (stands_out[function] && weight <= least_weight &&
            evidence_true_gain(evidence, function) >= NEARLY_ALL_OF_IT * most &&
            grew_as_a_whole(evidence, function, explained)) {
            found = function;
            least_weight = weight;
        }
    }
    return found;
}

static uint32_t find_largest(const struct evidence *evidence, const struct run_weights *parts)
{
    uint32_t largest = NO_FUNCTION;
    double most = 0;
    for (uint32_t function = 0; function < evidence->function_count; function++) {
        if (run_weights_gain(&parts[function]) > most) {
            largest = function;
            most = run_weights_gain(&parts[function]);
        }
    }
    return largest;
}

static bool has_cause(const struct causes *causes, uint32_t function)
{
    array_each (cause, &causes->functions)
        if (*cause == function)
            return true;
    return false;
}

/*
 * Each stack goes to the innermost of its functions that stand out, so a caller is a cause only for
 * what its callees do not explain. Of even growth, callers explain nothing.
 */
void causes_find(struct causes *causes, const struct evidence *evidence, bool *stands_out,
                 bool total_grew)
{
    bool is_even = total_grew && is_spread_evenly(evidence);
    for (uint32_t function = 0; is_even && function < evidence->function_count; function++)
        stands_out[function] &= evidence->calls[function].self_gain > evidence->limit;
    struct run_weights *parts = evidence_weigh_innermost(evidence, stands_out);
    struct explained explained = {0};
    for (uint32_t function = 0; function < evidence->function_count; function++) {
        double gain = run_weights_gain(&parts[function]);
        if (gain <= evidence->limit ||
            gain <= noise_level(noise_of(&parts[function], evidence->periods, FALSE_ALARM_CHANCE)))
            continue;
        array_push(&causes->functions, function);
        explained.old_weight += parts[function].of[SIDE_OLD].mean;
        explained.gain += gain;
    }
    /* Functions that call each other share their gain out, so that none may have enough of it. */
    uint32_t largest = find_largest(evidence, parts);
    if (!causes->functions.count && largest != NO_FUNCTION)
        explained =
            (struct explained){parts[largest].of[SIDE_OLD].mean, run_weights_gain(&parts[largest])};
    uint32_t wider = is_even ? NO_FUNCTION : find_wider_cause(evidence, stands_out, explained);
    if (wider == NO_FUNCTION && !causes->functions.count && largest != NO_FUNCTION)
        array_push(&causes->functions, largest);

    causes->is_even = is_even;
    array_each (cause, &causes->functions) {
        double gain = run_weights_gain(&parts[*cause]);
        causes->is_even &= gain < MOST_OF_IT * run_weights_gain(&evidence->total);
        if (total_grew)
            *cause = follow_gain(evidence, *cause, gain, stands_out);
    }
    if (wider != NO_FUNCTION && !has_cause(causes, wider))
        array_push(&causes->functions, wider);
    free(parts);
}
