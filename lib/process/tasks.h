/* The threads and processes that exist at the current point of the records. */
#pragma once

#include "process/objects.h"

/* The kernel's own limit is 16, but /proc has longer names for its workers. */
enum {
    COMM_SIZE = 32
};

struct process {
    int32_t pid;
    size_t threads;
    struct space space;
    int32_t ancestors[KNOWN_ANCESTORS];
    const struct object *parents_jit; /* NULL unless it was forked with anonymous code */
    struct object *jit;               /* NULL until it is needed */
    bool in_exec;                     /* it has a new image, and no sample has been in that yet */
};

struct thread {
    struct process *process;
    char comm[COMM_SIZE];
    uint64_t exit_time_ns; /* 0 while it lives */
};

/* Set `objects` and zero the rest. */
struct tasks {
    struct objects *objects;
    struct table threads, processes;
    ARRAY(int32_t) exited;
    uint64_t swept_at_ns;
};

/* Applies a FORK, EXIT, COMM or user MMAP record. */
void tasks_update(struct tasks *tasks, const struct record *record);
/* Makes up the thread if no record has told of it. Valid until the next update. */
struct thread *tasks_thread(struct tasks *tasks, int32_t pid, int32_t tid);
/* The object of one of the process's mappings, opened if it has a file. */
struct object *tasks_object(struct tasks *tasks, struct process *process,
                            const struct mapping *mapping);
void tasks_deinit(struct tasks *tasks);
