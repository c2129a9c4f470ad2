/*
 * The records of tasks and mappings, in rings of their own.
 *
 * There a flood of samples cannot crowd them out. And a thread can be woken by each one, so that
 * the sink may open a file while it is still there: configure deletes a program a millisecond
 * after it has run. For the same reason that thread reads command lines, if `titles` is not NULL.
 */
#pragma once

#include "live/rings.h"
#include "process/titles.h"

/* NULL if this user may lock or open no more. Then those records go with the samples. */
struct task_watcher *task_watcher_create(const task_ids *cpus, const struct event_list *events,
                                         struct titles *titles);
void task_watcher_destroy(struct task_watcher *watcher);

/* As rings_connect(). */
MUST_CHECK bool task_watcher_connect(struct task_watcher *watcher, int fd, int cpu,
                                     struct error *error);
/* Starts the thread, which gives the sink its previews. */
MUST_CHECK bool task_watcher_start(struct task_watcher *watcher, struct record_sink *sink,
                                   struct error *error);

/*
 * Replaces `out` with the records stamped up to `until_ns`. Returns what rings_take_full_span()
 * does.
 */
struct time_span task_watcher_take(struct task_watcher *watcher, uint64_t until_ns,
                                   struct buffer *out);
/* Of the threads that it has seen end. Takes NULL. */
uint64_t task_watcher_count_exits(const struct task_watcher *watcher);
