/*
 * Which instructions get a sample: one in so many, or one for each period of time. As in perf, such
 * a period is rounded down to a power of two ticks, and an instruction is taken to last one tick
 * until the trace gives the time again.
 */
#pragma once

#include "itrace/options.h"
#include "itrace/setup.h"

/* Zeroed takes no samples. */
struct period {
    uint64_t length; /* in instructions or ticks */
    bool is_time;
    bool is_running;       /* the trace has not been off since the current period began */
    uint64_t sampled;      /* the start of the last period that has had its sample */
    uint64_t instructions; /* since the last sample; the caller counts them */
};

struct period period_of(const struct itrace_options *options, const struct trace_setup *setup);
/* How many instructions are to run, of which the last gets the sample. */
uint64_t period_remaining(struct period *period, uint64_t tsc);
/* At that sample. Returns the instructions that it stands for. */
uint64_t period_restart(struct period *period, uint64_t tsc);
