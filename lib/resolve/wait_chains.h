/*
 * What is read from a waiting thread holds only if the wait lasts until then, which later records
 * tell. So such a wait has two chains, with the reading and without.
 *
 * When many threads block at once, the readers cannot keep up. But the long waits, which weigh the
 * most, can be read at leisure, and are.
 */
#pragma once

#include "resolve/waits.h"
#include "resolve/weave.h"
#include "runtime/stack_reader.h"

/* Set the first five and zero the rest. */
struct wait_chains {
    struct waits *waits;
    struct tasks *tasks;
    struct walker *walker;
    struct weaver *weaver; /* NULL unless interpreters are read */
    struct stack_reader_options interpreters;

    struct stack_reader *reader;
    struct table unread; /* by thread */
    struct chain chain;
    struct buffer frames;
};

/* Begins a wait with the chain that has been made of that sample. */
void wait_chains_begin(struct wait_chains *chains, const struct record *sample,
                       const struct thread *thread, const struct chain *chain);
/* Now and then. Reads the interpreted frames that the waits in progress at that time lack. */
void wait_chains_catch_up(struct wait_chains *chains, uint64_t time_ns);
void wait_chains_deinit(struct wait_chains *chains);
