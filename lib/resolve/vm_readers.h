/*
 * Who reads the virtual machine of a process. A reader has a cache and a view of its own, and
 * serves one walk at a time, so a process has several for workers to use side by side. Its threads
 * are divided among them.
 *
 * Where threads share their code, each reader has to read the same things. So there are only as
 * many as the load asks for, and threads move when that changes. Otherwise a thread never moves.
 */
#pragma once

#include "process/cache_term.h"
#include "process/tasks.h"
#include "runtime/vm.h"

struct vm_reader {
    struct process_vm *shared;
    struct vm *vm;
    struct remote memory;
    remote_hints hints;
    uint64_t read_at_ns;
};

/* A process's `vm`. */
struct process_vm {
    struct object_part part;
    struct object *object; /* that holds the VM */
    uint64_t load_bias;
    uint64_t seek_map_after_ns;
    /* A walk may set these two. Until one is set, there is only one reader. */
    bool has_run_code, writes_map;

    ARRAY(struct vm_reader *) readers;
    size_t in_use; /* the first so many; the rest are empty */
    uint64_t period_end_ns;
    size_t samples_in_period, most_in_a_period; /* the latter, in this term */
    struct cache_term term;
};

struct vm_options {
    const struct notices *notices;
    bool wants_lines;
    unsigned most_readers; /* for one process */
};

/*
 * While no worker is walking. NULL unless the process has a VM that can be read. The reader is
 * valid until the tasks change.
 */
struct vm_reader *vm_readers_choose(const struct vm_options *options, struct process *process,
                                    const struct record *sample);

/* Samples come in batches, and one view that is later than all of them serves them all. */
void vm_reader_renew_view(struct vm_reader *reader, int32_t pid, uint64_t sampled_at_ns);
/* The walk has met code of the VM's own. */
void vm_reader_note_code(struct vm_reader *reader, const struct process *process);
