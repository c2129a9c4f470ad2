/* The kernel's ring buffers, one for each CPU, and their merging into time order. */
#pragma once

#include "event/record.h"
#include "live/target.h"

/*
 * Each ring has `size` bytes, a power of two. With `may_shrink` they are halved until the locked
 * memory limit allows them. `prototype` says which clock the events will use.
 */
struct rings *rings_create(const task_ids *cpus, size_t size, bool may_shrink,
                           const struct perf_event_attr *prototype, struct error *error);
void rings_destroy(struct rings *rings);

/* Sends an event's records to the ring of its CPU. */
MUST_CHECK bool rings_connect(struct rings *rings, int fd, int cpu, struct error *error);

/* Sleeps until a ring is filling up, `wake_fd` is readable, or the time has passed. */
void rings_wait(struct rings *rings, int wake_fd, uint64_t timeout_ns);
/* Moves the records stamped up to `until_ns` to `out`, compacted and in time order. */
void rings_drain(struct rings *rings, const struct event_list *events, uint64_t until_ns,
                 struct buffer *out);
