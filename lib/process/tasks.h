/* The threads and processes that exist at the current point of the records. */
#pragma once

#include "base/table.h"
#include "process/command_line.h"
#include "process/moved_text.h"
#include "process/objects.h"

enum {
    /* The kernel's own limit is 15, but /proc has longer names for its workers. */
    LONGEST_OWN_COMM = 31,
    COMM_SIZE = LONGEST_OWN_COMM + TITLE_SIZE + sizeof "{}" - 1
};

/*
 * The kernel reports no unmapping. A mapping with this path stands for one, in a form that perf
 * reads too.
 */
#define PATH_OF_UNMAPPED "[unknown]"

/* How far the records can be believed about a process. See repair.h. */
struct repair_state {
    uint64_t trusted_since_ns; /* a loss of records before this time has not touched it */
    uint64_t read_at_ns;       /* when /proc was last read for it, or it was first seen */
    size_t mappings_when_read;
    uint64_t pause_after_miss_ns; /* before an unmapped address has it read again */
};

struct process {
    int32_t pid;
    uint64_t map_not_before_ns; /* a perf map from earlier is not its own; 0 if unknown */
    struct thread *threads;     /* the first, and the others are its siblings */
    size_t living_threads;
    struct address_space space;
    int32_t ancestors[KNOWN_ANCESTORS];
    struct object *program;     /* NULL unless it is certain */
    struct object *parents_jit; /* NULL unless it was forked with anonymous code */
    struct object *jit;         /* NULL until it is needed */
    bool in_exec;               /* it has a new image, and no sample has been in that yet */
    struct repair_state repair;
    uint64_t interpreter_address; /* where one was last mapped, or 0 */
    /* The largest mapping of a virtual machine's file, as V8 maps a part of it a second time. */
    struct {
        uint64_t middle, size;
    } vm_text;
    struct object_part *vm; /* what a walk has learnt of that; may be NULL */
};

struct thread {
    int32_t tid;
    struct process *process;
    struct thread *next_sibling, **link_to_it;
    char comm[COMM_SIZE];
    size_t title_len;  /* how much of its end is not its own name, but that of the process */
    bool is_announced; /* by a FORK or COMM record */
    bool has_exited;
    uint64_t exit_time_ns;
};

/* Set the first two and zero the rest. */
struct tasks {
    struct objects *objects;
    bool is_live;
    struct table threads, processes;
    ARRAY(int32_t) exited;
    uint64_t swept_at_ns;
    record_maps applied;
};

/* Applies a FORK, EXIT or COMM record. */
void tasks_update(struct tasks *tasks, const struct record *record);
/*
 * Applies a user MMAP record. Returns what a recording should have in its place, until the next
 * call: with the build id, a JIT's file as anonymous memory, and nothing where text was only moved.
 */
const record_maps *tasks_map(struct tasks *tasks, const struct record *record);
/* Now and then, forgets the threads that exited a while ago, and the objects that are not needed.
 */
void tasks_sweep(struct tasks *tasks, uint64_t now_ns);

/* Each is NULL if unknown. They are valid until the next update or sweep. */
struct process *tasks_find_process(const struct tasks *tasks, int32_t pid);
struct thread *tasks_find_thread(const struct tasks *tasks, int32_t tid);
/* Makes up the thread if no record has told of it. */
struct thread *tasks_thread(struct tasks *tasks, int32_t pid, int32_t tid);

/* The mapping that the process would have after that record. `time_ns` is as in a mapper. */
struct mapping tasks_mapping_for(struct tasks *tasks, const struct process *process,
                                 const struct record_map *map, uint64_t time_ns);
/* The object of one of the process's mappings, opened if it has a file. */
struct object *tasks_object(struct tasks *tasks, struct process *process,
                            const struct mapping *mapping);
/* Whether that would only return a mapping's own object, whatever the process. */
bool tasks_object_is_settled(const struct tasks *tasks, const struct object *object);
void tasks_deinit(struct tasks *tasks);
