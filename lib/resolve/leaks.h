/*
 * Sampled blocks that have not been freed. Each sample is kept until its process exits or execs, or
 * the recording ends, and then goes on with that moment as its time if its block is still held.
 * Those that are freed are forgotten, so the memory that this takes follows the program's.
 */
#pragma once

#include "process/tasks.h"
#include "resolve/chain.h"

/* Set the first four and zero the rest. */
struct leaks {
    const struct tasks *tasks;
    struct record_sink *restated; /* gets threads and mappings that a leak has outlived */
    bool (*emit)(void *context, const struct record *sample, const char *comm,
                 const struct chain *chain, struct error *error);
    void *context;
    struct table by_process; /* to a table of its blocks, by the address of the claim */
    struct table origins;    /* by hash */
    size_t count, count_after_sweep;
    uint64_t latest_ns;
};

/* For a sample that has a claim. */
void leaks_add(struct leaks *leaks, const struct record *sample, const char *comm,
               const struct chain *chain);
/* Takes every record, before the tasks do. */
MUST_CHECK bool leaks_update(struct leaks *leaks, const struct record *record, struct error *error);
/* After the last record. */
MUST_CHECK bool leaks_finish(struct leaks *leaks, struct error *error);
void leaks_deinit(struct leaks *leaks);
