/* The command being measured. It is forked early and held, so that events can be opened on it. */
#pragma once

#include "base/error.h"
#include "process/proc.h"

#include <sys/types.h>

/* Exit statuses, as a shell gives them. */
enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128
};

struct child {
    pid_t pid; /* 0 if there is none, or it has been reaped */
    const char *name;
    int gate_fd, report_fd;
    int status; /* as a shell gives it: 128 + N for signal N */
    bool failed_to_exec;
    struct cpu_times times;
    uint64_t peak_memory; /* resident, of it or the largest child that it has waited for */
};

/* Call this before starting any thread. With a NULL `environment`, it gets ours. */
MUST_CHECK bool child_fork(struct child *child, char **argv, char **environment,
                           bool stdout_to_stderr, struct error *error);
/* Lets it exec. If that fails, `status` is 126 or 127. */
MUST_CHECK bool child_release(struct child *child, struct error *error);
/* Whether it has ended. Never blocks. */
bool child_poll(struct child *child);
/* Waits for its end. One that was never released ends without running. */
void child_wait(struct child *child);
