/*
 * A thread that was blocked before recording began gives no sample until it blocks again, which may
 * be never. This makes one up from /proc and the thread's memory, without stopping it.
 */
#pragma once

#include "live/recorder.h"

/* Gives the sink a sample of the first event, stamped `time_ns`, for each that the target has. */
MUST_CHECK bool blocked_threads_sample(const struct recorder_options *options, uint64_t time_ns,
                                       struct record_sink *sink, struct error *error);
