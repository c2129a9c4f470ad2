/* Turns a sample into a chain, by whichever means its event recorded. */
#pragma once

#include "process/tasks.h"
#include "resolve/chain.h"
#include "runtime/interpreted_places.h"

/*
 * With `judge_chains`, a frame-pointer or LBR chain counts as truncated unless it ends where a
 * thread starts. Without, it is taken as it was recorded, as perf takes it.
 */
struct walker *walker_create(struct tasks *tasks, const struct search *search, const char *arch,
                             bool judge_chains);
/* For a live recording: has it read the virtual machines that it meets (runtime/vm.h). */
void walker_read_vms(struct walker *walker, const struct notices *notices, bool wants_lines);
void walker_destroy(struct walker *walker);

void walker_walk(struct walker *walker, const struct record *record, struct process *process,
                 struct chain *chain);
/* The same, for a branch of a hardware trace: the chain gets its source and its target. */
void walker_locate_branch(struct walker *walker, const struct record *record,
                          struct process *process, struct chain *chain);

/* Of the last walk: one for each user location if it unwound a stack copy with no VM, or else none.
 */
const walk_frames *walker_frames(const struct walker *walker);
/* Where the frames of all languages get their addresses. */
struct interpreted_places *walker_places(struct walker *walker);
/* Of a location in an open file. Mangled, and empty if unknown. */
const char *walker_function_name(struct walker *walker, const struct location *location);
/* The run-time address at which the function there starts, or 0. */
uint64_t walker_find_function(struct walker *walker, struct process *process, uint64_t address);
/* Whether the location is in the function that starts at that run-time address. */
bool walker_is_in_function(struct walker *walker, const struct location *location,
                           uint64_t function);
