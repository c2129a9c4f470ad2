/* preport --annotate: the source and instructions of one function. */
#pragma once

#include "annotate/listing_printer.h"
#include "cli/cli.h"

struct annotate_options {
    const char *function;
    const char *symfs; /* may be NULL */
    struct listing_style style;
    bool strict; /* lines that make no sense are a failure */
};

MUST_CHECK bool annotate_run(struct cli_words inputs, const struct annotate_options *options,
                             struct writer *out, struct error *error);
