/*
 * Finds the streams that were cut short: those that have our opening comments and not our closing
 * ones. One input may hold several streams, joined with cat.
 *
 * Blocks of text are parsed in any order, so each block gets a `struct stream_cuts` of its own, and
 * these are joined in the order of the text.
 */
#pragma once

#include "samples/comments.h"

/* Of a stretch of text, whose lines count from 1. Zeroed is one with no opening or closing. */
struct stream_cuts {
    uint64_t count;
    uint64_t first_line; /* where the first stream that was cut opens */

    enum comment_role first_role; /* whether an opening or a closing comes first */
    uint64_t open_line;           /* of an opening with neither after it, or 0 */
};

void stream_cuts_add_comment(struct stream_cuts *cuts, enum comment_role role, uint64_t line);
/* Adds a stretch of text that follows, after `lines_before` lines in all. */
void stream_cuts_join(struct stream_cuts *cuts, struct stream_cuts next, uint64_t lines_before);
/* At the end of the input, a stream that is still open was cut. */
void stream_cuts_finish(struct stream_cuts *cuts);

void stream_cuts_report(const struct stream_cuts *cuts, const char *input_name,
                        const struct notices *notices);
