/* What a resolver is to do. All that this points to must outlive the resolver. */
#pragma once

#include "event/record.h"
#include "event/tracepoints.h"
#include "process/held_reads.h"
#include "process/titles.h"
#include "resolve/seams.h"
#include "resolve/shortfalls.h"
#include "runtime/interpreted_processes.h"
#include "samples/sample.h"
#include "symbol/elf_names.h"

/* Which samples with unnamed JIT frames hold up the stream for their names. See holding.h. */
enum jit_holding {
    HOLD_NONE,
    HOLD_ANNOUNCED, /* those of a process whose options say that it writes a map at exit */
    HOLD_ALL,
};

enum frames_wanted {
    FRAMES_USUAL, /* not the bare address of a tracepoint */
    FRAMES_ALWAYS,
    FRAMES_NEVER,
};

/* Takes names for a recording, as entries of symbol/name_log.h. Embed this as the first member. */
struct name_sink {
    bool (*take)(struct name_sink *sink, struct str entries, struct error *error);
};

struct resolver_options {
    struct search search;
    struct name_options names;
    const char *arch;                /* NULL for this machine's */
    bool judge_chains;               /* see walker_create() */
    const struct event_list *events; /* may be NULL if none is of waits */
    bool starts_at_exec;             /* the target is a command, and all that it starts */
    enum jit_holding holding;        /* needs a sink */
    enum frames_wanted frames;
    unsigned workers;      /* the most for each of unwinding and naming; none unless at least two */
    unsigned extra_fields; /* printed beside perf's usual ones */
    bool precise_times;
    struct tracepoints *tracepoints; /* may be NULL */
    struct held_reads *held_reads;   /* told which stacks outgrow their copies; may be NULL */
    struct interpreted_processes *interpreted; /* kept up to date; if NULL, nothing is woven */
    struct shortfalls *shortfalls; /* for the caller to report; if NULL, the resolver does */
    struct titles *titles;         /* to add to the names of threads; may be NULL */

    struct sample_sink *sink; /* called on a thread of the resolver's; may be NULL */
    /* If not NULL, gets the records too, with unwound chains in place of stack bytes. */
    struct record_sink *tap;
    struct name_sink *name_tap; /* in place of `sink`, and on the same thread; may be NULL */
    struct seams *seams;        /* divides what the tap gets into files; may be NULL */
};
