/* What prec and pstat share: the options that name a target, and the signals that end a run. */
#pragma once

#include "cli/cli.h"
#include "session/run.h"

enum {
    OPT_DURATION = 2048,
    OPT_TREE,
    OPT_CONTROL
};

/* clang-format off */
#define TARGET_OPTIONS                                                                             \
    {'p', "pid", "PID[,PID]", "attach to running processes"},                                      \
    {OPT_TREE, "tree", NULL, "with -p, take in the descendants that they have already"},           \
    {'t', "tid", "TID[,TID]", "attach to single threads"},                                         \
    {'a', "all-cpus", NULL, "measure the whole system"},                                           \
    {'C', "cpu", "CPUS", "measure these CPUs only, as in 0-3,8"},                                  \
    {'G', "cgroup", "CGROUP", "measure one cgroup, such as a container's"},                        \
    {OPT_DURATION, "duration", "SECONDS", "stop after this long"},                                 \
    {'D', "delay", "MS", "start this much later; with -1, when --control says so"},                \
    {OPT_CONTROL, "control", "fifo:CTL[,ACK]",                                                     \
     "take enable, disable, ping and stop from this FIFO, or from fd:CTL[,ACK]"}
/* clang-format on */

/* False if the key is not one of TARGET_OPTIONS. */
bool measuring_take_option(struct run *run, int key, const char *argument);
/* After the last option. Exits on wrong usage. */
void measuring_take_command(struct run *run, struct cli_words command);

/* Has the first signal that says stop call this too, which must be safe in a signal handler. */
void measuring_call_on_stop(void (*hurry)(void));
/* The same for SIGUSR2, which otherwise does nothing. */
void measuring_call_on_sigusr2(void (*hook)(void));

/* As run_prepare(), and from then on signals go to `run`, which must last until the exit. */
MUST_CHECK bool measuring_prepare(struct run *run, bool stdout_is_taken, struct error *error);
