#include "itrace/period.h"

#include <sys/param.h>

struct period period_of(const struct itrace_options *options, const struct trace_setup *setup)
{
    if (!options->instructions)
        return (struct period){0};
    uint64_t length =
        options->unit == PERIOD_NS ? trace_setup_ticks_in(setup, options->period) : options->period;
    if (!length || options->unit == PERIOD_INSTRUCTIONS)
        return (struct period){.length = MAX(length, 1)};
    while (length & (length - 1))
        length &= length - 1;
    return (struct period){.length = length, .is_time = true};
}

uint64_t period_remaining(struct period *period, uint64_t tsc)
{
    if (!period->is_time)
        return period->length ? period->length - period->instructions : UINT64_MAX;
    tsc += !period->is_running;
    uint64_t start = tsc & -period->length;
    if (start > period->sampled) {
        if (period->is_running)
            return 1;
        /* What ended while the trace was off gets no sample. */
        period->sampled = start;
        period->is_running = true;
    }
    return start < period->sampled ? period->length : start + period->length - tsc;
}

uint64_t period_restart(struct period *period, uint64_t tsc)
{
    uint64_t instructions = period->instructions;
    period->instructions = 0;
    period->sampled = MAX(tsc & -period->length, period->sampled + period->length);
    return instructions;
}
