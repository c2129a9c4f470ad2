/*
 * A thread that was blocked before sampling began gives no record until it wakes, which may be
 * never. So each thread that is there then is announced, and read if it is blocked.
 */
#pragma once

#include "live/recorder.h"

/*
 * For each thread that the target has, gives the sink a record stamped `time_ns`: a sample of the
 * first event, or else a RECORD_THREAD_FOUND.
 */
MUST_CHECK bool blocked_threads_sample(const struct recorder_options *options, uint64_t time_ns,
                                       struct record_sink *sink, struct error *error);
