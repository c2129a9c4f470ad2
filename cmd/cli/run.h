/*
 * The span of a measurement, shared by prec and pstat: the target options, the command, the clock,
 * and the signals that end it early.
 */
#pragma once

#include "cli/cli.h"
#include "live/child.h"

/* At least this often, the target is checked for life and samples are passed on. */
#define RUN_TICK_NS (100 * NS_PER_MS)

enum {
    OPT_DURATION = 2048
};

/* clang-format off */
#define RUN_OPTIONS                                                                                \
    {'p', "pid", "PID[,PID]", "attach to running processes"},                                      \
    {'t', "tid", "TID[,TID]", "attach to single threads"},                                         \
    {'a', "all-cpus", NULL, "measure the whole system"},                                           \
    {'C', "cpu", "CPUS", "measure these CPUs only, as in 0-3,8"},                                  \
    {'G', "cgroup", "CGROUP", "measure one cgroup, such as a container's"},                        \
    {OPT_DURATION, "duration", "SECONDS", "stop after this long"},                                 \
    {'D', "delay", "MS", "start this much later"}
/* clang-format on */

/* Start from RUN_INITIAL. */
struct run {
    struct target target;
    bool all_cpus;
    const char *cgroup;
    uint64_t duration_ns, delay_ns;
    struct cli_words command;

    struct child child;
    uint64_t started_ns;
    int sent_signal; /* to the command, because the measurement ended before it did */
};

#define RUN_INITIAL                                                                                \
    {                                                                                              \
        .target.cgroup_fd = -1                                                                     \
    }

/* False if the key is not one of RUN_OPTIONS. */
bool run_take_option(struct run *run, int key, const char *argument);
/* Whether the user named nothing at all to measure. */
bool run_has_no_target(const struct run *run);

/*
 * Checks the target, takes over the signals, and forks the command, which waits. May be repeated.
 */
MUST_CHECK bool run_prepare(struct run *run, bool stdout_is_taken, struct error *error);
/* Lets the command go and starts the clock. */
MUST_CHECK bool run_start(struct run *run, struct error *error);

/* Readable when run_is_over() may have changed. */
int run_wake_fd(void);
bool run_is_over(struct run *run);
/* Sleeps until the run is over, and then returns true, or until the deadline. */
bool run_wait(struct run *run, uint64_t deadline_ns);
bool run_was_interrupted(void);
/* How long to sleep: `most_ns`, or less if the delay or the duration ends first. */
uint64_t run_timeout_ns(const struct run *run, uint64_t most_ns);
bool run_delay_has_passed(const struct run *run);

/* Tells the command to end if it has not, and gives it up to `patience_ns`. */
void run_stop_command(struct run *run, uint64_t patience_ns);
/* Waits for the command, and returns the exit status that it supplies. */
int run_finish(struct run *run);

/* Appends the command line, or what the target is. */
void run_describe(const struct run *run, struct buffer *out);
