/*
 * Which live processes have an interpreter, and where. Any thread may call these.
 *
 * Each record comes twice: early, so that even the first samples are read, and then in its turn. So
 * what is known here may be ahead or behind. That can make a reading fail, but never wrong.
 */
#pragma once

#include "runtime/interpreter.h"

struct interpreted_process {
    struct object *object; /* that holds the interpreter */
    uint64_t load_bias;
    uint64_t serial; /* another for each process and image */
};

/* `wake_fd` is an eventfd, which is written when there were none and now there is one. */
struct interpreted_processes *interpreted_processes_create(int wake_fd);
void interpreted_processes_destroy(struct interpreted_processes *processes);

/*
 * Takes an MMAP2 of code with its object, which may be NULL. A second interpreter changes nothing,
 * as it may never run: a Python extension may bring libpython along.
 */
void interpreted_processes_map(struct interpreted_processes *processes, const struct record *record,
                               struct object *object);
/* A sample was in the interpreter at this address, and at that offset in its file. It is read next.
 */
void interpreted_processes_prefer(struct interpreted_processes *processes,
                                  const struct record *sample, struct object *object,
                                  uint64_t address, uint64_t file_offset);
/* Takes a FORK or COMM. */
void interpreted_processes_update(struct interpreted_processes *processes,
                                  const struct record *record);
/* By that time it had ended, or had no more use for readings. */
void interpreted_processes_forget(struct interpreted_processes *processes, int32_t pid,
                                  uint64_t time_ns);

/* When a virtual machine (vm.h) was last mapped, by clock_now_ns(); 0 if never. */
uint64_t interpreted_processes_met_vm_ns(const struct interpreted_processes *processes);
bool interpreted_processes_exist(const struct interpreted_processes *processes);
/* If it is one, the caller has a reference to its object. */
bool interpreted_processes_find(struct interpreted_processes *processes, int32_t pid,
                                struct interpreted_process *found);
