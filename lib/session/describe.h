/* The part of a stream's opening block that a recording and a replay fill in alike. */
#pragma once

#include "event/event.h"
#include "samples/comments.h"

/* Lists the events, whose names `info` then borrows. */
void describe_events(struct stream_info *info, const struct event_list *events);
