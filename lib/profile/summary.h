/* What is known of a profile as a whole, once all its stacks have been read. */
#pragma once

#include "profile/measure.h"
#include "profile/timeline.h"
#include "profile/weight.h"
#include "samples/event_name.h"

struct profile_summary {
    struct measure measure;
    struct timeline *timeline; /* NULL unless the sink asked for one, and every stack had cells */
    weight_t total, old_total;
    weight_t lightest; /* of the weights that are not zero */
    bool has_fractions;
    bool is_differential;   /* each stack has an old weight too */
    bool promises_timeline; /* the sink asked for one, and the input said that it had one */
};

/* With no measure, weights are taken for sums of periods if even the lightest is this heavy. */
static inline bool profile_weights_are_periods(const struct profile_summary *summary)
{
    const uint64_t heaviest_count = 10000;
    return summary->lightest > weight_of(heaviest_count);
}

/* The measure's unit, or else the likeliest. */
static inline const char *profile_unit(const struct profile_summary *summary)
{
    if (measure_is_known(&summary->measure))
        return summary->measure.unit;
    return profile_weights_are_periods(summary) ? UNIT_EVENTS : UNIT_SAMPLES;
}
