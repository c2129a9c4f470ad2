/* Writes Trace Event JSON: slices that begin and end on tracks, and instants. An event to a line.
 */
#pragma once

#include "base/intern.h"
#include "base/writer.h"
#include "samples/sample.h"

/* What readers take for a thread. Its slices must nest. */
struct track {
    int32_t pid, tid;
    int32_t true_tid; /* 0 if unknown */
    struct str kind;
    struct buffer comm; /* the latest */
};

/* Set the first and zero the rest. */
struct trace_events {
    struct writer *out;
    ARRAY(struct track) tracks;
    struct interner keys; /* a track's index is its key's id */
    struct interner kinds;
    struct buffer key;
    int32_t made_up_ids;
    bool has_begun;
};

/*
 * The index of the track for the sample's thread and that kind of slice. The first kind of all has
 * the threads' own ids. If there are several, tracks are named after their kinds.
 */
uint32_t trace_events_track(struct trace_events *events, const struct sample *sample,
                            struct str kind);

struct trace_event {
    char phase; /* B, E or i */
    uint32_t track;
    uint64_t time_ns;
    struct str name, category;
    struct str detail; /* may be empty */
};

void trace_events_add(struct trace_events *events, struct trace_event event);
/* Names the tracks, and ends the document. `command` may be NULL. */
void trace_events_finish(struct trace_events *events, const char *command);
void trace_events_deinit(struct trace_events *events);
