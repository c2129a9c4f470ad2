/* How the processor was set up to trace, and how its clocks relate to the recording's. */
#pragma once

#include "perfdata/auxtrace.h"

struct trace_setup {
    const struct event *event; /* intel_pt */
    bool is_per_cpu;
    bool has_time; /* if not, the trace cannot be placed among the records */
    /* time_ns = zero_ns + (tsc * multiplier >> shift) */
    uint64_t zero_ns;
    uint32_t multiplier;
    unsigned shift;

    unsigned mtc_shift; /* an MTC packet has eight bits of the crystal clock, from this one */
    uint32_t tsc_per_crystal[2]; /* a fraction; zero if unknown */
    unsigned nominal_ratio;      /* the TSC's multiple of the bus clock */
};

/* Fails if there is no trace that can be decoded. `name` is that of the recording. */
MUST_CHECK bool trace_setup_read(struct trace_setup *setup, const struct auxtrace *trace,
                                 const struct event_list *events, const char *name,
                                 struct error *error);
/* 0 in a trace that has no time. */
uint64_t trace_setup_time_ns(const struct trace_setup *setup, uint64_t tsc);
uint64_t trace_setup_ticks_in(const struct trace_setup *setup, uint64_t length_ns);
