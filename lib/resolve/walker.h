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

/* Why a worker cannot walk a sample before its turn. */
enum walk_obstacle {
    OBSTACLE_NONE,
    OBSTACLE_PASSING, /* an earlier sample may take it away, as by opening a file */
    OBSTACLE_LASTING, /* a JIT or a VM has to be asked, or libdw to evaluate a row */
};

/* It shares the original's rules. Workers may walk at once, while tasks and the original rest. */
struct walker *walker_create_worker(struct walker *original);
enum walk_obstacle walker_obstacle_in(const struct walker *walker, const struct record *record,
                                      const struct process *process);
/* For a worker. With no obstacle here or in the process, the chain is that of walker_walk(). */
enum walk_obstacle walker_walk_ahead(struct walker *worker, const struct record *record,
                                     struct address_space space, struct chain *chain);
/* For the original, once its workers are done and before the tasks change. */
void walker_end_round(struct walker *walker, uint64_t time_ns);
/* Makes a worker's frames those of the last walk. */
void walker_set_frames(struct walker *walker, const struct walk_frame *frames, size_t count);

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
