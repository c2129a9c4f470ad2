/* preport --live: the table of a stream that is still being written. */
#pragma once

#include "cli/cli.h"
#include "report/section_printer.h"

struct live_options {
    struct section_style style;
    uint64_t interval_ns; /* between redraws */
    bool strict;          /* lines that make no sense are a failure */
};

/* Returns when the input has ended, with the last table in `out`. Exits if the user presses q. */
MUST_CHECK bool live_table_run(struct cli_words inputs, struct report *report,
                               const struct live_options *options, struct writer *out,
                               struct error *error);
