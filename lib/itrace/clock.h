/*
 * The time in a trace, in ticks of the time stamp counter (TSC). It never goes back.
 *
 * A TSC packet gives the time, and a TMA ties the crystal clock to that. MTC packets then count the
 * crystal's periods, and CYC packets the core's cycles in between. libipt has estimates of its own,
 * but these are the ones that perf prints.
 */
#pragma once

#include "itrace/packets.h"
#include "itrace/setup.h"

/* Set the first two and zero the rest. */
struct trace_clock {
    const struct trace_setup *setup;
    uint64_t reference_tsc; /* has the top byte, which packets lack */
    uint64_t now;           /* 0 until the first TSC packet */
    uint64_t instructions;  /* since `now` was set; the caller counts them */
    uint64_t last_tsc;      /* of the latest TSC packet */

    bool knows_crystal, awaits_first_mtc;
    uint64_t crystal_base, crystal_ticks; /* a TSC, and the crystal's count since */
    uint8_t last_mtc;

    unsigned core_ratio; /* its multiple of the bus clock */
    bool follows_cyc;
    uint64_t cycles_base, cycles; /* a TSC, and the core's count since */
    double measured_ticks_per_cycle;
};

/* Takes every packet in turn. `rest` has those that follow it. */
void trace_clock_take(struct trace_clock *clock, const struct pt_packet *packet,
                      struct packets *rest);
/* A guess at how many ticks that many instructions took. */
uint64_t trace_clock_ticks_for(const struct trace_clock *clock, uint64_t instructions);
