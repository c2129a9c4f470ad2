/*
 * The windows of --time, as pscript(1) describes them.
 *
 * "The last five minutes" and "14:30" mean nothing until the recording is known. So windows are
 * parsed, then settled against the recording's extent, and only then tested.
 */
#pragma once

#include "base/clock.h"
#include "base/date.h"

/* When the samples of a recording or file were taken, from where its first wait began. Zeroed has
 * none. */
struct extent {
    bool has_samples;
    uint64_t first_ns, last_ns;           /* on the common clock */
    uint64_t first_wall_ns, last_wall_ns; /* 0 if unknown */
};

/* How the times of some samples relate to other clocks. Zeroed is right for one file of no date. */
struct time_base {
    uint64_t shift_ns; /* to the common clock, which runs on across boots; it may wrap */
    struct clock_reference clock;
};

enum bound_kind {
    BOUND_SAMPLE_CLOCK,
    BOUND_COMMON_CLOCK,
    BOUND_WALL_CLOCK,
    /* Settling turns these into the ones above. */
    BOUND_AFTER_START,
    BOUND_BEFORE_END,
    BOUND_FRACTION,
    BOUND_DATE,
};

struct time_bound {
    enum bound_kind kind;
    uint64_t time_ns;
    double fraction;
    struct date date;
};

struct time_window {
    struct time_bound start, end; /* both are inside it, unless: */
    bool excludes_end;
};

/* Some time on the samples' clock. */
struct stretch {
    uint64_t start_ns, end_ns;
};

typedef ARRAY(struct stretch) stretches;

/* Zeroed is empty. */
struct time_windows {
    ARRAY(struct time_window) list;
    bool is_settled;
    bool expects_waits;    /* samples may begin long before their times; the caller sets it */
    struct time_base base; /* of the samples that are tested next; the caller keeps it right */
};

void extent_add(struct extent *extent, const struct time_base *base, uint64_t time_ns);

/* Adds to the windows. False if `text` is not of their form. */
bool time_windows_parse(struct time_windows *windows, struct str text);

/* If not, the windows settle themselves at the first sample, and input can be read just once. */
bool time_windows_need_extent(const struct time_windows *windows);
bool time_windows_count_from_start(const struct time_windows *windows);
bool time_windows_need_wall_clock(const struct time_windows *windows);
bool time_windows_need_common_clock(const struct time_windows *windows);

/* Fails if a time of day cannot be placed, or fits the recording more than once. */
MUST_CHECK bool time_windows_settle(struct time_windows *windows, const struct extent *extent,
                                    struct error *error);
/* Whether a settled window has any of this span of the samples' clock. */
bool time_windows_overlap(const struct time_windows *windows, const struct time_base *base,
                          uint64_t first_ns, uint64_t last_ns);
MUST_CHECK bool time_windows_test(struct time_windows *windows, uint64_t time_ns, bool *selected,
                                  struct error *error);
/* Sets `parts` to those of a wait that are in any window: in order, and none touching the next. */
MUST_CHECK bool time_windows_clip(struct time_windows *windows, struct stretch wait,
                                  stretches *parts, struct error *error);
/* Whether any settled window ended before that time. */
bool time_windows_passed_one(const struct time_windows *windows, uint64_t time_ns);
void time_windows_deinit(struct time_windows *windows);
