/* A sink that writes samples text: to one output, or to a file for each event. */
#pragma once

#include "base/intern.h"
#include "base/writer.h"
#include "samples/build_ids.h"
#include "samples/comments.h"
#include "samples/held_text.h"
#include "samples/printer.h"
#include "samples/selection.h"

struct event_dump {
    struct writer writer;
    uint64_t samples;
};

/* Fill in the first group, zero the rest, and call stream_sink(). */
struct stream {
    struct sample_sink sink;
    struct sample_style style;
    struct selection selection;
    bool header_only;
    struct writer *out; /* NULL to write PREFIX.EVENT.dump */
    const char *dump_prefix;
    void (*dump_opened)(const struct writer *writer); /* may be NULL */

    struct str drafts; /* adjacent ones that are due next in `out`, and need not be copied there */
    uint64_t offered, selected;
    unsigned fields_seen;
    struct clock_reference clock; /* as the comments last gave it */
    bool tells_build_ids;
    struct build_ids told;
    struct buffer opening; /* the comments so far, for a dump that starts later */
    struct interner dump_events, dump_paths;
    ARRAY(struct event_dump) dumps; /* by id in `dump_events` */
    struct held_text held;          /* what follows the first window, if there may be waits */
    bool has_lost_text;             /* what was held could not be read back */
    struct error loss_cause;
};

struct sample_sink *stream_sink(struct stream *stream);

/* Writes the opening block, lines up the event names, and starts a dump for each selected event. */
MUST_CHECK bool stream_begin(struct stream *stream, const struct stream_info *info,
                             struct error *error);
/* For the samples that follow. Says so in a comment if their time of day is reckoned anew. */
void stream_set_time_base(struct stream *stream, struct time_base base);
void stream_end(struct stream *stream, const struct stream_totals *totals);
/* Completes the dumps and names each in a notice. Says what was asked for and not there. */
MUST_CHECK bool stream_finish(struct stream *stream, const struct notices *notices,
                              struct error *error);
void stream_deinit(struct stream *stream);
