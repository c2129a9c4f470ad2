/* The events that the kernel defines on every machine, under perf's names. */
#pragma once

#include "base/buffer.h"
#include "event/perf_abi.h"

struct generic_event {
    char name[32];
    const char *alias; /* or NULL */
    uint32_t type;
    uint64_t config;
};

/* Hardware events, then cache, then software. False past the last. */
bool generic_event_at(size_t index, struct generic_event *event);
/* Sets the type and config for a name or alias. */
bool generic_event_find(struct str name, struct perf_event_attr *attr);
/* Appends a name for any attribute, with its modifiers. */
void generic_event_add_name(struct buffer *out, const struct perf_event_attr *attr);
