/* perf_event_open, what it lets this user do, and why it refuses. */
#pragma once

#include "event/event.h"

/* -1 with errno set. */
int perf_open(const struct perf_event_attr *attr, int task, int cpu, int group_fd,
              unsigned long flags);
/* Tries the event on this process. Returns 0 or the errno. */
int perf_try(const struct perf_event_attr *attr);

bool errno_is_denial(int errnum);
/* Whether the kernel means that it has no such counter. */
bool errno_is_unsupported(int errnum);

/*
 * Limits the event to user space, adding :u to its name, if that is all this user may see and the
 * user did not ask for more. Returns whether it did.
 */
bool access_limit_to_user(struct event *event);

/* Describes a failure to open `event` on `task`, or on a CPU if that is -1, with the remedy. */
void access_explain(struct error *error, int errnum, const struct event *event, int task);
/* Appends "kernel.perf_event_paranoid is 2; run with sudo, or: sudo sysctl ...=LEVEL". */
void access_add_paranoid_remedy(struct buffer *out, int level);
