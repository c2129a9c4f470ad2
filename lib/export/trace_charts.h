/*
 * Samples as a flame chart on each track. A sample covers the time before it that it stands for,
 * and a slice lasts for as long as samples in a row have that frame.
 */
#pragma once

#include "export/trace_events.h"
#include "profile/stacks.h"

/* Set the first two and zero the rest. */
struct trace_charts {
    struct trace_events *events;
    const struct interner *names; /* those of the stacks */
    ARRAY(struct chart) by_track;
    uint64_t
        disordered; /* samples that came after a later one of their thread, and have no width */
};

void trace_charts_add(struct trace_charts *charts, const struct sample *sample, struct stack stack);
/* Ends the slices that are open. */
void trace_charts_finish(struct trace_charts *charts);
void trace_charts_deinit(struct trace_charts *charts);
