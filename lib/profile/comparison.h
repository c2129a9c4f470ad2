/* Two profiles side by side. Each is one run of a job, or the mean of several. */
#pragma once

#include "profile/frame_ids.h"
#include "profile/stack_sink.h"
#include "profile/summary.h"

enum side {
    SIDE_OLD,
    SIDE_NEW,
    SIDES
};

struct weight_pair {
    weight_t of[SIDES];
};

struct run_stack {
    weight_t weight;
    uint32_t id;
};

struct comparison_run {
    enum side side;
    char *name; /* for messages */
    struct profile_summary summary;
    ARRAY(struct run_stack) stacks; /* an id may recur */
};

/* Zeroed is empty. Begin and end each run, at least one a side, and then finish. */
struct comparison {
    bool strip_hex; /* 0x7f12 becomes 0x... in names */

    ARRAY(struct comparison_run) runs;
    size_t run_counts[SIDES];
    struct measure measure; /* of all runs */
    struct stacks stacks;

    /* Once it is finished, the mean run of each side. */
    ARRAY(struct weight_pair) weights; /* by stack id */
    struct weight_pair totals;
    bool has_fractions;

    struct name_ids unstripped;  /* the names as they were read, if `strip_hex` */
    ARRAY(uint32_t) in_hand;     /* a stack that is being renamed */
    ARRAY(size_t) latest_places; /* by stack id: where the last run to have it keeps it */
};

/* The sink for the run's stacks. */
struct stack_sink comparison_begin_run(struct comparison *comparison, enum side side,
                                       const char *name);
/* Takes over what the summary holds. Fails if the run measures something else than the others. */
MUST_CHECK bool comparison_end_run(struct comparison *comparison, struct profile_summary *summary,
                                   struct error *error);
/* Gives a function one name in all runs (profile/name_matching.h), and works out the means. */
void comparison_finish(struct comparison *comparison);
void comparison_deinit(struct comparison *comparison);

/* An old weight as a part of the new total. Whole counts stay whole, as in difffolded.pl. */
weight_t comparison_scale_to_new(const struct comparison *comparison, weight_t old);
/* How many samples the runs of a side stand for, in all; 0 if that cannot be known. */
double comparison_samples(const struct comparison *comparison, enum side side);
