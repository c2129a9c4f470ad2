/*
 * Turns blocks of samples text into samples. One parser serves one thread and one sink.
 *
 * Frame lines are parsed once and cached by their text. Each cached line remembers the lines that
 * followed it, and since callers rarely change, most lines are recognised by one comparison, with
 * no search for the newline and no hash.
 */
#pragma once

#include "base/input.h"
#include "base/junk.h"
#include "samples/comments.h"
#include "samples/header_line.h"
#include "samples/stream_cuts.h"

struct block_counts {
    uint64_t lines, samples, lost;
    /* Lines are numbered from the block's start. */
    struct junk junk;
    struct stream_cuts cuts;
    uint64_t too_deep_at; /* the header of a sample past SAMPLE_DEPTH_LIMIT, or 0 */
};

/* `info`, which may be NULL, receives what comments say before the first sample. */
struct sample_parser *sample_parser_create(enum anchor anchor, struct sample_sink *sink,
                                           struct stream_info *info);
void sample_parser_destroy(struct sample_parser *parser);

/* `text` holds whole samples. A failure is described by `too_deep_at`, or else by `error`. */
MUST_CHECK bool sample_parser_feed(struct sample_parser *parser, struct str text,
                                   struct block_counts *counts, struct error *error);

/* Splits between samples. The context is the input's `enum anchor`. */
input_split_fn sample_parser_split;
