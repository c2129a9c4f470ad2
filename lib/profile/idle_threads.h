/*
 * Tells which threads of one stream only idled, from their samples of wall-clock or off-cpu.
 *
 * The text does not say whether a sample ran or waited, but no running one is much longer than the
 * clock's period. So a thread idled if nearly all of its life was in long samples at one stack,
 * though a timer may have woken it now and then. Wherever there is doubt, it did not.
 */
#pragma once

#include "base/array.h"
#include "base/table.h"
#include "samples/sample.h"

struct thread_life {
    uint64_t key;
    uint64_t start_ns, end_ns;
    uint64_t sampled_ns;
    uint64_t earlier_ns; /* the most that it can have lived before it was last forgotten */
    /* The stack that has the most of its long samples, if any has over half. */
    uint64_t stack_hash;
    uint64_t stack_ns; /* since that stack took the lead */
    uint64_t lead_ns;  /* over all others together */
};

/* Zeroed is empty. */
struct idle_threads {
    uint64_t clock_period_ns; /* of wall-clock; set it before such a sample is added */

    bool lacks_running_time; /* the samples are of off-cpu */
    ARRAY(struct thread_life) lives;
    struct table places; /* by key, the index in `lives` plus one */
    uint64_t start_ns, end_ns;
    uint64_t longest_forgotten_ns;
};

/* Whether the sample has the event and the fields to be judged by. */
bool idle_threads_can_judge(const struct idle_threads *threads, const struct sample *sample);
/* Takes such a sample. Past a limit, the threads that lived the least are forgotten. */
void idle_threads_add(struct idle_threads *threads, const struct sample *sample);

/* These two are for when all samples have been added. */
bool idle_threads_has(const struct idle_threads *threads, const struct sample *sample);
size_t idle_threads_count(const struct idle_threads *threads);

/* Leaves it zeroed, but for the clock's period. */
void idle_threads_clear(struct idle_threads *threads);
