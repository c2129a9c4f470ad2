/*
 * The one place that tells formats apart, by an input's first bytes.
 *
 * Text can be ambiguous: a tracepoint's line may end in a number, as a folded line does. So each
 * command has a usual format, which gets the benefit of the doubt, and asks here whether an input
 * is clearly in another. Asking waits only for as much of a pipe as that question needs.
 */
#pragma once

#include "base/input.h"

enum format {
    FORMAT_SAMPLES,    /* and not folded text */
    FORMAT_FOLDED,     /* and not samples text */
    FORMAT_RECORDING,  /* perf.data */
    FORMAT_TRACE_STAT, /* a file of the kernel's function profiler */
};

/*
 * Readies an input for a text parser: passes over a UTF-8 byte-order mark, and refuses recordings,
 * compressed files and UTF-16, naming the command that deals with them.
 */
MUST_CHECK bool format_expect_text(struct input *input, struct error *error);

/* Sets `matches`. Unless the input is a recording that was asked about, it must be text, as above.
 */
MUST_CHECK bool format_detect(struct input *input, enum format format, bool *matches,
                              struct error *error);

/* Whether a line holds the column titles of FORMAT_TRACE_STAT. */
bool format_is_trace_stat_heading(struct str line);
