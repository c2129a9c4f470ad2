/* What can be told about an event from its name alone, as perf spells it. */
#pragma once

#include "base/buffer.h"

#define EVENT_OFF_CPU "off-cpu"
#define EVENT_WALL_CLOCK "wall-clock"
#define EVENT_WAKING "sched:sched_waking"
#define EVENT_HEAP "heap"                 /* bytes allocated */
#define EVENT_LEAKS "leaks"               /* bytes never freed */
#define EVENT_FUNCTION_PREFIX "function:" /* then entry, exit or loop */
#define EVENT_ALIAS_PREFIX "as_"          /* starts an argument that names the function entered */
#define UNIT_NANOSECONDS "ns"
#define UNIT_BYTES "bytes"
#define UNIT_EVENTS "events"
#define UNIT_SAMPLES "samples"

/* Without modifiers and terms: "cycles" for "cycles:ppu" and "cycles/period=9/". */
struct str event_name_base(struct str name);
bool event_name_is_tracepoint(struct str name);
/* Whether a sample of it is made when the time that it stands for ends, as a wait is. */
bool event_name_is_interval(struct str name);
/* UNIT_NANOSECONDS, UNIT_BYTES or UNIT_EVENTS. */
const char *event_name_unit(struct str name);
bool event_name_counts_bytes(struct str name);

/* Appends the name that all core types of a hybrid CPU share: "cpu_atom/cycles/u" is "cycles:u". */
void event_name_add_unified(struct buffer *out, struct str name);

enum event_match {
    EVENT_MATCH_NONE,
    EVENT_MATCH_LOOSE, /* but for modifiers */
    EVENT_MATCH_EXACT,
};

enum event_match event_name_match(struct str name, struct str wanted);

/* Takes the first of a list: up to the next comma that is outside slashes and braces. */
struct str event_name_take(struct str *list);
