/*
 * The recorder's second thread. It takes batches of the kernel's records from a bounded queue,
 * leaves out those that are not wanted, adds ours, and gives them to the sink one by one.
 */
#pragma once

#include "live/by_cpu.h"
#include "live/losses.h"
#include "live/pinned_readers.h"
#include "live/recorder.h"
#include "pmu/descriptors.h"

/* All that this points to must outlive the feeder. */
struct feeder_options {
    const struct recorder_options *recorder;
    const struct descriptors *descriptors;
    const task_ids *cpus;
    bool has_task_rings;  /* the dummy event's records do not share the samples' rings */
    bool starts_enabled;  /* without a mark of RECORD_ENABLED */
    uint64_t attached_ns; /* by CLOCK_BOOTTIME */
    const struct by_cpu *by_cpu;
    struct pinned_readers *readers; /* may be NULL */
    struct record_sink *sink;
};

/* What goes with the records of one drain. */
struct batch_notes {
    uint64_t until_ns; /* nothing earlier is still to come */
    bool is_early;     /* the sink need not pass these on yet */
    uint32_t mark;     /* a record of this type of ours follows them, at `until_ns`; or 0 */
    struct time_span tasks_lost, switches_lost;
    /* Unless `lost_on_cpu` is 0: a ring has overflowed, and this is all that it has lost so far. */
    int cpu;
    uint64_t lost_on_cpu;
};

struct feeder *feeder_start(const struct feeder_options *options, struct error *error);
void feeder_destroy(struct feeder *feeder);

/* Whether it has yet to read the blocked threads for a RECORD_ENABLED. It wakes when it has. */
bool feeder_seeks_blocked(const struct feeder *feeder);
/* Empties `records`. Waits while the queue is full, and fails once the sink has. */
MUST_CHECK bool feeder_put(struct feeder *feeder, struct buffer *records,
                           const struct batch_notes *notes, struct error *error);
/* Waits until the sink has had every record, and then RECORD_STOPPED with that time. */
MUST_CHECK bool feeder_finish(struct feeder *feeder, uint64_t stopped_ns, struct losses *losses,
                              struct error *error);
