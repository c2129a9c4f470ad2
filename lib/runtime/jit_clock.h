/*
 * The clock of a jitdump's records. The format leaves it open, and only flags the CPU's counter.
 * Most JITs use CLOCK_MONOTONIC, as live samples do; any other has to be worked out.
 */
#pragma once

#include "runtime/jit_code.h"

/* It read `reading` at `time_ns` by the samples' clock. Zeroed is unknown. */
struct jit_clock {
    uint64_t reading, time_ns;
    double ns_per_tick;
};

/* What is known of a dump by the samples' clock; each is 0 if it is not. */
struct jit_landmarks {
    uint64_t started_ns; /* no later than the process; 0 in a replay */
    uint64_t mapped_ns;  /* the dump, which is just before or after its header is written */
    uint64_t written_ns; /* last */
    uint64_t sampled_ns; /* in the JIT's code */
};

/* The clocks of this machine that a JIT might use. Zeroed is ready for use. */
struct jit_clocks {
    struct jit_clock wall, since_boot, raw, counter;
    struct jit_clock first_counter; /* the earliest reading, which gives the rate */
};

/* The first call takes some milliseconds if it is to read the CPU's counter too. */
void jit_clocks_read(struct jit_clocks *clocks, bool with_counter);

/* The one that fits the landmarks best, or an unknown one if none does. */
struct jit_clock jit_clock_infer(const struct jit_dump_times *times,
                                 const struct jit_landmarks *landmarks,
                                 const struct jit_clocks *clocks);

/* For a known clock. */
uint64_t jit_clock_reading_at(const struct jit_clock *clock, uint64_t time_ns);
uint64_t jit_clock_time_of(const struct jit_clock *clock, uint64_t reading);
