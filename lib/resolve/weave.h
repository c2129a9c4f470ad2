/*
 * Weaves a sample's interpreted frames into its native chain.
 *
 * Each run of them takes the place of its host, the call of the interpreter's loop that was running
 * it. The native frames that only pass a call on are left out, and so are the interpreter's
 * nameless ones that lead to an interpreted frame. A reading that does not fit the native stack is
 * not used.
 */
#pragma once

#include "process/tasks.h"
#include "resolve/walker.h"
#include "runtime/interpreted_places.h"
#include "runtime/interpreted_processes.h"

/* The root of a stack that was read after the thread had run on, and so has no native frames. */
#define NAME_READ_LATE "[read late]"
/* Stands for code that the JIT of an interpreter, or of one of its libraries, has made. */
#define NAME_JIT_CODE "[JIT code]"

/* These must outlive it. */
struct weaver *weaver_create(struct walker *walker, struct interpreted_processes *processes,
                             const struct notices *notices);
void weaver_destroy(struct weaver *weaver);

/* Takes the chain that the walker has just made of that sample, and sets its `interpreted`. */
void weaver_weave(struct weaver *weaver, const struct record *sample, struct process *process,
                  struct chain *chain);

/* That comes in two parts, so that a worker can do the first with a weaver of its own. */

/* Each object is NULL unless there is something to do about it. */
struct weave_findings {
    const struct object *unreadable; /* an interpreter to tell the user of */
    struct location running; /* in the loop of one that was not read, and so is to be from now on */
};

struct weaver *weaver_create_worker(const struct weaver *original, struct walker *walker);
struct weave_findings weaver_weave_ahead(struct weaver *weaver, const struct record *sample,
                                         struct process *process, struct chain *chain);
/* In the sample's turn. */
void weaver_follow_up(struct weaver *weaver, const struct record *sample,
                      const struct weave_findings *findings);
