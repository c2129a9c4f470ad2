/* The part of a stream's opening block that a recording and a replay fill in alike. */
#pragma once

#include "perfdata/metadata.h"
#include "samples/comments.h"

/* Lists the events, whose names `info` then borrows. */
void describe_events(struct stream_info *info, const struct event_list *events);
/*
 * Fills in what a recording says of itself, borrowing its strings. Returns the width to which perf
 * lines up its events' names, counting those of dummy events.
 */
size_t describe_recording(struct stream_info *info, const struct metadata *metadata);
