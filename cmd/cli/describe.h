/* The part of a stream's opening block that prec and pscript fill in alike. */
#pragma once

#include "event/event.h"
#include "samples/comments.h"

/* Sets the producer and lists the events, whose names `info` then borrows. */
void describe_stream(struct stream_info *info, const struct event_list *events);
