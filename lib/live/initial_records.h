/* The kernel reports only changes. This makes up the records for what was there before. */
#pragma once

#include "event/record.h"
#include "live/target.h"

struct early_thread {
    int32_t pid, tid;
    char comm[sizeof "fifteen letters"];
};

typedef ARRAY(struct early_thread) early_threads;

/* Before sampling begins, as a thread may be sampled and gone by the time the records are made. */
void initial_records_list_threads(const struct target *target, early_threads *threads);

/* The kernel's image, and with `modules` a mapping for each of those too. */
MUST_CHECK bool initial_records_of_kernel(const struct event *event, bool modules,
                                          struct record_sink *sink, struct error *error);
/*
 * The threads and mappings of the target's processes, or of every process. The attach began at
 * `attached_ns`, by CLOCK_BOOTTIME; a child forked since is sampled, but may not have been
 * announced.
 */
MUST_CHECK bool initial_records_of_tasks(const struct target *target, uint64_t attached_ns,
                                         const early_threads *early, const struct event *event,
                                         struct record_sink *sink, struct error *error);
/* Names a command ahead of the kernel, which starts sampling a moment before it does that. */
MUST_CHECK bool initial_records_of_command(int32_t pid, const char *path, const struct event *event,
                                           struct record_sink *sink, struct error *error);
