/*
 * The chains of waits. What is read from a waiting thread holds only if the wait lasts until then,
 * which later records tell. So a wait may have two: of its sample alone, and with a reading.
 *
 * The long waits, which weigh the most, can be read at leisure, and are: those that have no sample,
 * as none has without privilege, and those whose interpreted frames the pinned readers missed.
 */
#pragma once

#include "process/blocked_reader.h"
#include "resolve/waits.h"
#include "resolve/weave.h"
#include "runtime/stack_reader.h"

/* Set the first six and zero the rest. */
struct wait_chains {
    struct waits *waits;
    struct tasks *tasks;
    struct walker *walker;
    struct weaver *weaver; /* NULL unless interpreters are read */
    struct stack_reader_options interpreters;
    struct blocked_reader blocked;

    struct stack_reader *reader;
    struct table unwoven; /* by thread */
    unread_threads unread;
    uint64_t paid_until_ns; /* the time at which the reading so far is within its share of a CPU */
    struct chain chain;
    struct buffer frames;
};

/* Begins a wait with the chain that has been made of that sample. */
void wait_chains_begin(struct wait_chains *chains, const struct record *sample,
                       const struct thread *thread, const struct chain *chain);
/* Now and then. Reads what the waits in progress at that time lack. */
void wait_chains_catch_up(struct wait_chains *chains, uint64_t time_ns);
void wait_chains_deinit(struct wait_chains *chains);
