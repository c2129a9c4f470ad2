/*
 * The proof that a sampled thread stood still while it was read.
 *
 * A sample wakes a reader that is pinned to the same CPU, by an interrupt that comes before the
 * thread goes on. If the reader took the CPU at once and has not left it, and the thread has not
 * gone to another, the thread has run no instruction of its own since the sample.
 *
 * All of these are for the reader's thread.
 */
#pragma once

#include "event/record.h"
#include "process/proc.h"

struct hold {
    int cpu;
    bool is_real_time;
    int statistics_fd; /* the scheduler's, or -1 if it keeps none or they are not needed */
    struct scheduling_file scheduling;
    /* The reader's totals as it went to sleep. */
    uint64_t switches, delay_ns;
    uint64_t slept_at_ns, woke_at_ns;
};

/* Pins the thread, and makes it as urgent as it may be. False if a cpuset keeps it off that CPU. */
bool hold_init(struct hold *hold, int cpu);
void hold_deinit(struct hold *hold);

/* Around each sleep for a sample. */
void hold_note_sleeping(struct hold *hold);
void hold_note_woken(struct hold *hold);

/* Before a read, for the first sample since the sleep: false if there is no use in trying. */
bool hold_has_begun(const struct hold *hold, const struct record *sample);

enum hold_end {
    HOLD_BROKEN,   /* the thread may have run during the read */
    HOLD_BLOCKED,  /* it stood still, and is waiting for something else than the CPU */
    HOLD_RUNNABLE, /* it stood still, and would have run */
};

/* After the read. */
enum hold_end hold_end(struct hold *hold, const struct record *sample);
