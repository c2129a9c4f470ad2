/* What prec says at the end: what was lost, the remedies that fit this run, and the totals. */
#pragma once

#include "live/recorder.h"
#include "resolve/wait_totals.h"
#include "samples/comments.h"
#include "session/recording.h"

struct recording_outcome {
    struct stream_totals totals;
    struct losses losses;
    struct wait_totals waits;
    const struct heap_outcome *heap;            /* may be NULL */
    bool is_full;                               /* it was stopped for the size of its file */
    bool user_only;                             /* for lack of privilege */
    struct cpu_times times_before, times_after; /* of the target; read only for user space alone */
    unsigned switches; /* of sampling on or off, at each of which those were read */
};

void closing_report(const struct recording_request *request, const struct run *run,
                    const struct recording_outcome *outcome);
