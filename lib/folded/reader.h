/* Reads folded text, and hands each line over as name ids. */
#pragma once

#include "base/input.h"
#include "folded/heading.h"
#include "folded/lines.h"
#include "folded/stacks.h"

enum folded_columns {
    FOLDED_ONE_COUNT,
    FOLDED_TWO_COUNTS,
    /* Two if every line of every input has two: a name may end in a number. */
    FOLDED_DETECT,
};

struct folded_line {
    struct stack stack;
    size_t shared; /* how many frames it begins with in common with the line before */
    weight_t weight;
    weight_t old_weight; /* the first of two counts */
};

struct folded_options {
    enum folded_columns columns;
    bool strict; /* lines that make no sense are a failure */
    const struct notices *notices;
    struct interner *names;
    /* Called for each line in order, but not always on the same thread. */
    void (*take)(void *context, const struct folded_line *line);
    void *context;
};

struct folded_summary {
    struct heading heading;
    bool two_counts;
    uint64_t lines;
    weight_t total, old_total;
    weight_t lightest; /* of the weights that are not zero */
    bool has_fractions;
};

/* With no heading, weights are taken for sums of periods if even the lightest is this heavy. */
static inline bool folded_weights_are_periods(const struct folded_summary *summary)
{
    const uint64_t heaviest_count = 10000;
    return summary->lightest > weight_of(heaviest_count);
}

struct folded_reader *folded_reader_create(const struct folded_options *options);
void folded_reader_destroy(struct folded_reader *reader);

/* May be called for several inputs. Lines may be held back until folded_reader_finish(). */
MUST_CHECK bool folded_reader_read(struct folded_reader *reader, struct input *input,
                                   struct error *error);
/* Fails if there were no stacks. The caller releases the summary's heading. */
MUST_CHECK bool folded_reader_finish(struct folded_reader *reader, struct folded_summary *summary,
                                     struct error *error);
