/* One run of prec, from opening the events to the closing report. */
#pragma once

#include "base/writer.h"
#include "heap/source.h"
#include "live/plan.h"
#include "session/rotation.h"
#include "session/run.h"
#include "symbol/elf_names.h"

struct recording_request {
    struct plan plan;
    struct event_list events;
    struct name_options names;
    size_t ring_size;     /* 0 to choose one */
    unsigned workers;     /* the most for each stage */
    const char *producer; /* the program and its version */
    const char *output;   /* a perf.data to write; NULL for samples text */
    struct rotation_rules rotation;
    bool compress;
    bool limits_stacks; /* to the kernel's copy, so that there are no held reads */
    bool argv;          /* name processes by their command lines */
    bool no_hold;
    bool no_runtimes; /* interpreters' own frames are not read */
    bool wall, wakers;
    bool traces_calls;
    struct heap_source *heap; /* where the samples come from, or NULL if from the kernel */
    ARRAY(const char *) function_specs;
    const struct notices *notices;
};

/*
 * `run` has been prepared. `text` is where samples go, and NULL if the request has an output. All
 * three must outlive the recording.
 */
struct recording *recording_create(struct recording_request *request, struct run *run,
                                   struct writer *text);
/* Waits for the reader to take the samples that are queued. */
void recording_destroy(struct recording *recording);

/* Records until the run is over. Whether or not it fails, the target is left alone afterwards. */
MUST_CHECK bool recording_run(struct recording *recording, struct error *error);
/* After a success: what was lost and why, and the closing line. */
void recording_report(const struct recording *recording);
/* The user wants the result now: waits for no more downloads. Safe in a signal handler. */
void recording_skip_downloads(struct recording *recording);
/* Goes on to the next file, if the request allows that. Safe in a signal handler. */
void recording_switch_output(struct recording *recording);
/* For a process about to die: undoes what would outlast it. Safe in a signal handler. */
void recording_abort(struct recording *recording);
