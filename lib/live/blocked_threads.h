/*
 * A thread that was blocked before recording began gives no sample until it blocks again, which may
 * be never. This makes one up from /proc and the thread's memory, without stopping it.
 */
#pragma once

#include "event/record.h"
#include "live/target.h"
#include "process/held_reads.h"

/*
 * Gives the sink a sample of `event`, stamped `time_ns`, for each thread of the target that is
 * blocked. `held_reads` may be NULL.
 */
MUST_CHECK bool blocked_threads_sample(const struct target *target, const struct event *event,
                                       uint64_t time_ns, struct held_reads *held_reads,
                                       struct record_sink *sink, struct error *error);
