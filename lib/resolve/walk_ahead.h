/*
 * Has workers walk and weave the samples of a window before their turn, each in the mappings that
 * its process has at the time. A chain is used only if those are still the same when its turn
 * comes, so the result is that of walking in order. A sample that follows a new mapping joins a
 * later round.
 *
 * What a worker cannot walk without changing a process is left to its turn. See walker.h.
 */
#pragma once

#include "resolve/weave.h"

/* These must outlive it; `weaver` may be NULL. NULL for fewer than two workers. */
struct walk_ahead *walk_ahead_create(struct walker *walker, struct weaver *weaver,
                                     struct tasks *tasks, unsigned workers);
void walk_ahead_destroy(struct walk_ahead *ahead);

/* As `foresee` in a struct record_sink. */
void walk_ahead_foresee(struct walk_ahead *ahead, const struct record *records, size_t count);
/* For when any chain may be out of date, as after a change to the kernel's mappings. */
void walk_ahead_discard(struct walk_ahead *ahead);
/* In the sample's turn: does what the walker and the weaver would, or nothing and returns false. */
bool walk_ahead_take(struct walk_ahead *ahead, const struct record *sample, struct process *process,
                     struct chain *chain);
