/*
 * Time off the CPU. The sample taken as a thread leaves the CPU is kept until the thread is back,
 * and then goes on with the length of the wait as its period and the end of it as its time.
 */
#pragma once

#include "process/tasks.h"
#include "resolve/chain.h"

/* Set the first three and zero the rest. */
struct waits {
    bool include_preemption; /* otherwise only a thread that blocked is waiting */
    bool (*emit)(void *context, const struct record *sample, const char *comm,
                 const struct chain *chain, struct error *error);
    void *context;
    struct table by_thread;
};

void waits_begin(struct waits *waits, const struct record *sample, const char *comm,
                 const struct chain *chain);
/* The wait just begun has this chain instead if it ends before the sample's held read did. */
void waits_set_fallback(struct waits *waits, const struct record *sample,
                        const struct chain *chain);
/* The thread's wait has this chain from now on, and its present one only as the fallback. */
void waits_improve(struct waits *waits, const struct record *sample, const struct chain *chain);
bool waits_is_waiting(const struct waits *waits, int32_t tid);
/* Takes every record. RECORD_STOPPED ends the waits that are still in progress. */
MUST_CHECK bool waits_update(struct waits *waits, const struct record *record, struct error *error);
/* Passes on each wait in progress as far as this time, from which it goes on as a new one. */
MUST_CHECK bool waits_split(struct waits *waits, uint64_t time_ns, struct error *error);
void waits_deinit(struct waits *waits);
