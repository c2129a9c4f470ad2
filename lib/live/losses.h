/*
 * The count of what the kernel could not deliver. It reports an overflow only with the next record
 * in that ring, which may be never, so its events' own counts are read too. Each loss is passed on
 * once, by whichever tells of it first.
 */
#pragma once

#include "event/record.h"

struct losses {
    uint64_t overflowed;   /* samples that found their ring full */
    uint64_t not_taken;    /* samples that were due while the CPU could not take them */
    uint64_t task_records; /* forks, execs and mappings that found their ring full */
    uint64_t cpu_time_ns;  /* that the target had while it was sampled; 0 if unknown */
    bool lacks_privilege_for_brief_tasks;
    bool sink_was_behind; /* the rings had to wait for it, so larger ones would not have helped */
    bool rings_could_be_larger; /* set only if some overflowed */
};

struct ring_losses {
    uint64_t in_records, passed_on;
};

/* Zeroed is ready for use. */
struct loss_ledger {
    struct losses losses;
    ARRAY(struct ring_losses) by_cpu;
};

/* Each returns how many of the lost samples are news. */

/* For a LOST record. */
uint64_t loss_ledger_add_record(struct loss_ledger *ledger, int cpu, uint64_t lost);
/* For the count of all that a CPU's events have lost so far. */
uint64_t loss_ledger_add_count(struct loss_ledger *ledger, int cpu, uint64_t lost);
/* At the end, for the count of all events. Some kernels count the periods a late timer skipped. */
uint64_t loss_ledger_settle(struct loss_ledger *ledger, uint64_t lost);

void loss_ledger_deinit(struct loss_ledger *ledger);
