/*
 * Where a recording keeps its hardware trace.
 *
 * Each CPU, or with --per-thread each thread, has a stream of trace bytes. perf cuts it anywhere,
 * and stores the pieces after AUXTRACE records, often later than the records of the same time.
 */
#pragma once

#include "event/event.h"
#include "perfdata/source.h"

enum {
    AUXTRACE_INTEL_PT = 1,
    AUXTRACE_INFO_WORDS = 16 /* that are kept */
};

struct aux_piece {
    uint64_t position; /* in its stream */
    uint64_t size, file_offset;
};

/* The kernel's buffer was full, so what came at this position is missing. */
struct aux_loss {
    uint64_t position, time_ns;
};

struct aux_stream {
    int32_t cpu, tid;       /* either may be -1 */
    uint64_t reference_tsc; /* all 64 bits, from about when its first piece was stored */
    ARRAY(struct aux_piece) pieces;
    ARRAY(struct aux_loss) losses; /* by position */
};

/* Zeroed is empty. */
struct auxtrace {
    uint32_t type;                      /* 0 if there is no AUXTRACE_INFO */
    uint64_t info[AUXTRACE_INFO_WORDS]; /* what they mean depends on the type */
    ARRAY(struct aux_stream) streams;
};

/* Goes through a mapped source, as far as it is sound. */
void auxtrace_find(struct auxtrace *trace, struct source *source, const struct event_list *events);
void auxtrace_deinit(struct auxtrace *trace);
