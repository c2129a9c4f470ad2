/* The runs of a comparison that a verdict rests on, and what each function weighs in them. */
#pragma once

#include "gate/call_gains.h"
#include "gate/noise.h"

struct evidence {
    const struct comparison *comparison;
    /* A side's one run that is far from all its others, and is left out; or NULL. */
    const struct comparison_run *outliers[SIDES];
    double periods[SIDES]; /* the mean weight of a sample; 0 if unknown */
    double limit;          /* as a weight */
    struct run_weights total;

    uint32_t function_count;
    struct run_weights *functions; /* by name id; with what each calls */
    struct function_calls *calls;  /* likewise */
};

/* The limit is `percent` of the old total. */
void evidence_init(struct evidence *evidence, const struct comparison *comparison, double percent);
void evidence_deinit(struct evidence *evidence);

/*
 * Gives each stack to the innermost of its functions for which `is_chosen` is set. The result is by
 * name id, and the caller frees it.
 */
struct run_weights *evidence_weigh_innermost(const struct evidence *evidence,
                                             const bool *is_chosen);

/* What a function gained, less what only moved into it. */
static inline double evidence_true_gain(const struct evidence *evidence, uint32_t function)
{
    return run_weights_gain(&evidence->functions[function]) - evidence->calls[function].moved;
}
