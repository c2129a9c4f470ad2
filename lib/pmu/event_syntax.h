/*
 * The argument of -e, in perf's syntax:
 *
 *     cycles:u,r01c2,sched:sched_*,cpu/event=0x3c,umask=1/k,{cycles,instructions}:u
 */
#pragma once

#include "event/event.h"

/* Adds the events, with only what they count filled in. */
MUST_CHECK bool event_syntax_parse(struct event_list *events, struct str list, struct error *error);
