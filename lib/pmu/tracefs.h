/* The kernel's tracing file system, where tracepoints are described. */
#pragma once

#include "base/file.h"
#include "event/event.h"

/* Its root, or -1. If it is not mounted, this makes a mount that is attached nowhere. */
int tracefs_open(struct error *error);

struct tracepoint {
    char *name; /* "system:name" */
    uint64_t id;
};

typedef ARRAY(struct tracepoint) tracepoint_list;

/* Adds those that match the two globs. */
void tracefs_find(int tracefs, const char *system_glob, const char *name_glob,
                  tracepoint_list *found);
void tracepoint_list_deinit(tracepoint_list *list);

/* Appends perf's tracing data for the tracepoints among `events`; nothing if there are none. */
MUST_CHECK bool tracefs_add_tracing_data(struct buffer *out, const struct event_list *events,
                                         struct error *error);
