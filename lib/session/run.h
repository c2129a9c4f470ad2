/*
 * The span of a measurement, shared by prec and pstat: its target, its command and its clock.
 *
 * The command is told to end only when the user has asked for that: by a duration or a size, by a
 * signal or a control command, or by closing the output. When the measurement fails, the command
 * runs on, and its control commands are still acknowledged.
 */
#pragma once

#include "live/child.h"
#include "live/control.h"
#include "live/target.h"

#include <stdatomic.h>

/* At least this often, the target is checked for life and samples are passed on. */
#define RUN_TICK_NS (100 * NS_PER_MS)

/* Start from RUN_INITIAL, and fill in the first group. */
struct run {
    struct target target;
    bool all_cpus;
    const char *cgroup;
    uint64_t duration_ns, delay_ns;
    bool starts_disabled; /* until `control` says otherwise */
    struct control control;
    char **command;     /* ends with NULL; NULL if there is none */
    char **environment; /* the command's; NULL for ours */

    /* Enables or disables measuring once the run has started. NULL when that is over. */
    void (*on_switch)(void *context, bool enable);
    void *context;
    bool is_enabled, is_in_delay;
    bool is_in_phases; /* `control` has had a say in when to measure */
    bool was_told_to_stop;
    uint64_t switched_ns, measured_ns; /* the latter is the time enabled before the former */

    size_t left_out; /* descendants of the target's processes that are not measured */
    struct child child;
    uint64_t started_ns;
    int sent_signal; /* to the command, because the measurement ended before it did */

    /* Shared with signal handlers. */
    int wake_fd; /* readable when run_is_over() may have changed */
    atomic_int stop_signal;
    atomic_bool command_had_signal; /* the terminal sent it to the command as well */
    _Atomic pid_t command_pid;      /* 0 unless there is one to signal */
};

#define RUN_INITIAL                                                                                \
    {                                                                                              \
        .target.cgroup_fd = -1, .control = {-1, -1}, .wake_fd = -1                                 \
    }

/* Whether the user named tasks, CPUs or a cgroup. Ask before run_prepare(). */
bool run_names_target(const struct run *run);
/* Whether the user named nothing at all to measure. */
bool run_has_no_target(const struct run *run);

/* Whether measuring is disabled at first. */
static inline bool run_starts_late(const struct run *run)
{
    return run->delay_ns || run->starts_disabled;
}

/* Checks the target, and forks the command, which waits. May be repeated after run_finish(). */
MUST_CHECK bool run_prepare(struct run *run, bool stdout_is_taken, struct error *error);
/* Lets the command go and starts the clock. */
MUST_CHECK bool run_start(struct run *run, struct error *error);

/* These three are safe in a signal handler. */
void run_wake(const struct run *run);
void run_interrupt(struct run *run, int signal_number, bool command_had_signal);
void run_signal_command(const struct run *run, int signal_number);

/* Acts on the end of the delay, or else on the next control command if there is one. */
void run_obey(struct run *run);
bool run_is_over(struct run *run);
/* Obeys until the run is over, and then returns true, or until the deadline. */
bool run_wait(struct run *run, uint64_t deadline_ns);
/* How long to sleep: `most_ns`, or less if the delay or the duration ends first. */
uint64_t run_timeout_ns(const struct run *run, uint64_t most_ns);
/* For how long measuring has been enabled. */
uint64_t run_measured_ns(const struct run *run);

/* After the measurement has failed of `cause`: waits for as long as the command was to run. */
void run_outlast_failure(struct run *run, const struct error *cause, const struct notices *notices);
/* Tells the command to end if it has not, and gives it up to `patience_ns`. */
void run_stop_command(struct run *run, uint64_t patience_ns);
/* Stops the command, waits for it, and returns the exit status that it supplies. */
int run_finish(struct run *run);

/* Appends the command line, or what the target is. */
void run_describe(const struct run *run, struct buffer *out);
