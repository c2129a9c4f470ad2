/*
 * Has workers walk the samples of a window before their turn, each in the mappings that its process
 * has at the time. A chain is used only if those are still the same when its turn comes, so the
 * result is that of walking in order. A sample that follows a new mapping joins a later round.
 *
 * What a worker cannot walk without changing a process is left to its turn. See walker.h.
 */
#pragma once

#include "resolve/walker.h"

/* `walker` and `tasks` must outlive it. NULL for fewer than two workers. */
struct walk_ahead *walk_ahead_create(struct walker *walker, struct tasks *tasks, unsigned workers);
void walk_ahead_destroy(struct walk_ahead *ahead);

/* As `foresee` in a struct record_sink. */
void walk_ahead_foresee(struct walk_ahead *ahead, const struct record *records, size_t count);
/* The kernel's mappings have changed, and any chain may hold them. */
void walk_ahead_discard(struct walk_ahead *ahead);
/* In the sample's turn: does what walker_walk() would, or else nothing and returns false. */
bool walk_ahead_take(struct walk_ahead *ahead, const struct record *sample, struct process *process,
                     struct chain *chain);
