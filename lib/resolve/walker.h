/* Turns a sample into a chain, by whichever means its event recorded. */
#pragma once

#include "process/tasks.h"
#include "resolve/chain.h"
#include "resolve/vm_readers.h"
#include "runtime/interpreted_places.h"

/*
 * With `judge_chains`, a frame-pointer or LBR chain counts as truncated unless it ends where a
 * thread starts. Without, it is taken as it was recorded, as perf takes it.
 */
struct walker *walker_create(struct tasks *tasks, const struct search *search, const char *arch,
                             bool judge_chains);
/* For a live recording: has it read the virtual machines that it meets (runtime/vm.h). */
void walker_read_vms(struct walker *walker, const struct vm_options *options);
void walker_destroy(struct walker *walker);

void walker_walk(struct walker *walker, const struct record *record, struct process *process,
                 struct chain *chain);
/* The same, for a branch of a hardware trace: the chain gets its source and its target. */
void walker_locate_branch(struct walker *walker, const struct record *record,
                          struct process *process, struct chain *chain);
/*
 * Before each record, while no worker is walking: keeps the caches small. True if chains from
 * before are no longer valid, unless they hold their objects.
 */
bool walker_rest(struct walker *walker, uint64_t time_ns);

/* Why a worker cannot walk a sample before its turn. */
enum walk_obstacle {
    OBSTACLE_NONE,
    OBSTACLE_PASSING, /* an earlier sample may take it away, as by opening a file */
    OBSTACLE_LASTING, /* libdw has to evaluate a row, or a file cannot be identified */
};

/* A sample that is ready to be walked. It is valid until the tasks change. */
struct walk_subject {
    const struct record *sample;
    struct process *process;
    struct vm_reader *vm_reader; /* may be NULL; it serves one walk at a time */
    uint64_t earliest_ns;        /* of the samples that are still to be walked */
};

/* It shares the original's caches. Workers may walk at once, while tasks and the original rest. */
struct walker *walker_create_worker(struct walker *original);
/* Whether the process is such that any worker would meet a passing obstacle in that sample. */
bool walker_must_wait(const struct record *record, const struct process *process);
/* For the original. */
struct walk_subject walker_prepare(struct walker *walker, const struct record *record,
                                   struct process *process);
/*
 * For a worker. With no obstacle, the chain is that of walker_walk(). Even a search of its
 * mappings writes to a process, so the subject's must be the worker's own shallow copy.
 */
enum walk_obstacle walker_walk_ahead(struct walker *worker, const struct walk_subject *subject,
                                     struct chain *chain);

/* Of the last walk: one for each user location if it unwound a copy with no VM, or else none. */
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
