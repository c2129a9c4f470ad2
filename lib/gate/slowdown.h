/* Whether a job got slower in absolute weight, and where. pdiff(1) states the method. */
#pragma once

#include "profile/comparison.h"

enum verdict {
    VERDICT_NOT_SLOWER,
    VERDICT_CANNOT_TELL,
    VERDICT_SLOWER,
};

/* Of the total, or of a function with what it calls. */
struct change {
    struct str function; /* empty for the total */
    struct str caller;   /* the one through which it gained most, or empty */
    double weights[SIDES];
    double noise;
};

/* What keeps a slowdown of the limit from being seen, and what would help. */
struct doubt {
    struct change change;
    size_t runs_needed;   /* on each side; 0 if no sensible number will do */
    double sample_factor; /* how many times the samples would do too; 0 if none would */
};

/* Zeroed is empty. It refers to the comparison's names and runs. */
struct slowdown {
    enum verdict verdict;
    double percent; /* the limit */
    struct change total;
    bool total_grew;             /* by more than the limit and noise */
    bool is_even;                /* and all functions grew alike */
    ARRAY(struct change) causes; /* the deepest functions that explain it, the largest first */
    struct doubt doubt;          /* for VERDICT_CANNOT_TELL */
    const struct comparison_run *outliers[SIDES]; /* left out; or NULL */
};

/* The limit is `percent` of the old total. Fails if the weights cannot be compared as they are. */
MUST_CHECK bool slowdown_find(struct slowdown *slowdown, const struct comparison *comparison,
                              double percent, struct error *error);
void slowdown_deinit(struct slowdown *slowdown);

static inline double change_gain(const struct change *change)
{
    return change->weights[SIDE_NEW] - change->weights[SIDE_OLD];
}
