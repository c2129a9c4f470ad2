/*
 * A live source of records.
 *
 * The caller's thread only moves records out of the kernel's rings into a bounded queue, so that
 * opening a file to unwind through it costs no samples. A thread of the recorder's feeds the sink,
 * and another gives it previews of the mappings.
 */
#pragma once

#include "live/losses.h"
#include "live/target.h"
#include "process/held_reads.h"
#include "process/titles.h"
#include "runtime/stack_reader.h"

struct recorder_options {
    const struct target *target;
    struct event_list *events; /* from plan_events() */
    size_t ring_size;          /* 0 to choose one */
    uint64_t wait_budget;      /* from plan_wait_budget() */
    unsigned workers;          /* the most that may copy out of the rings */
    bool starts_late;          /* a command's sampling waits for recorder_switch() */
    bool exclude_idle;
    bool list_modules;
    const char *command_name;      /* for a target that starts at exec */
    struct held_reads *held_reads; /* NULL to have only the kernel's copies of stacks */
    struct titles *titles;         /* to be kept up to date; may be NULL */
    struct stack_reader_options interpreters;
    int wake_fd; /* an eventfd that ends the wait in recorder_pump(); the caller reads it */
};

/* Opens the events. All that `options` points to must outlive the recorder. */
struct recorder *recorder_create(const struct recorder_options *options, struct error *error);
void recorder_destroy(struct recorder *recorder);

/* Starts following the target's tasks and mappings. */
MUST_CHECK bool recorder_start(struct recorder *recorder, struct record_sink *sink,
                               struct error *error);
/* Starts or stops sampling, unless that is so already. Only when it may switch. */
void recorder_switch(struct recorder *recorder, bool enable);
/*
 * False from a switch until the next pump. After enabling it is also false until the threads that
 * were blocked then have been read, lest one that blocks after sampling stops be taken for such.
 */
bool recorder_may_switch(const struct recorder *recorder);
/* Has the sink get RECORD_SWITCH_OUTPUT, after all that has happened so far. */
MUST_CHECK bool recorder_switch_output(struct recorder *recorder, struct error *error);
/*
 * Waits for records, for a wake or for the timeout, and passes on what there is. If it may switch,
 * input on `control_fd`, which may be -1, ends the wait too.
 */
MUST_CHECK bool recorder_pump(struct recorder *recorder, int control_fd, uint64_t timeout_ns,
                              struct error *error);
/* Stops sampling, and waits until the sink has had every record. */
MUST_CHECK bool recorder_stop(struct recorder *recorder, struct losses *losses,
                              struct error *error);
