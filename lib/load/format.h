/*
 * The one place that tells formats apart, by an input's first bytes.
 *
 * Text can be ambiguous: a tracepoint's line may end in a number, as a folded line does. So each
 * command has a usual format, which gets the benefit of the doubt, and asks here whether an input
 * is clearly in another. Asking waits only for as much of a pipe as that question needs.
 */
#pragma once

#include "base/input.h"
#include "import/importer.h"

enum format {
    FORMAT_SAMPLES,    /* and not folded text */
    FORMAT_FOLDED,     /* and not samples text */
    FORMAT_RECORDING,  /* perf.data */
    FORMAT_TRACE_STAT, /* a file of the kernel's function profiler */
};

/*
 * Readies an input for the parser of samples: passes over a UTF-8 byte-order mark, and refuses any
 * other format, naming the command or option that deals with it.
 */
MUST_CHECK bool format_expect_text(struct input *input, struct error *error);
/*
 * The same for an importer. Dumps may follow a long log that looks like another format: then
 * `doubt` is the failure to give if none are found. Otherwise its message is empty.
 */
MUST_CHECK bool format_expect_import(struct input *input, const struct importer *importer,
                                     struct error *doubt, struct error *error);

/*
 * Sets `matches`. Other formats are refused as above; but asking about either samples or folded
 * stacks lets both pass.
 */
MUST_CHECK bool format_detect(struct input *input, enum format format, bool *matches,
                              struct error *error);

/* Whether a line holds the column titles of FORMAT_TRACE_STAT. */
bool format_is_trace_stat_heading(struct str line);
