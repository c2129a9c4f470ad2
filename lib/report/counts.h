/* Event counts in the three forms of `perf stat`. */
#pragma once

#include "base/buffer.h"
#include "base/variance.h"

struct count {
    const char *event;
    const char *unit; /* "" for a plain count */
    bool unsupported;
    /* Each over the runs. `value` is scaled for the time that the counter was not running. */
    struct series value, enabled_ns, running_ns;
    bool is_partial; /* some types of core lack it, so it is in no ratio */
};

struct counts {
    const char *target;
    ARRAY(struct count) all;
    struct series elapsed_ns;
    bool has_times; /* of a command */
    struct series user_ns, kernel_ns;
};

struct counts_style {
    const char *separator; /* NULL for aligned columns */
    bool json;
};

void counts_print_summary(struct buffer *out, const struct counts *counts,
                          const struct counts_style *style);
/* The counts of one interval, which ended this long after the start. */
void counts_print_interval(struct buffer *out, const struct counts *counts,
                           const struct counts_style *style, uint64_t time_ns, bool is_first);
