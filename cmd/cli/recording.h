/* One run of prec, from opening the events to the closing report. */
#pragma once

#include "cli/run.h"
#include "live/plan.h"
#include "symbol/elf_names.h"

struct recording_request {
    struct run run;
    struct plan plan;
    struct event_list events;
    struct name_options names;
    size_t ring_size;   /* 0 to choose one */
    const char *output; /* a perf.data to write; NULL for samples on stdout */
    bool compress;
    bool no_hold;
    bool off_cpu, wall;
    bool traces_calls;
    ARRAY(const char *) function_specs;
};

/* Returns the exit status. */
int recording_run(struct recording_request *request);
