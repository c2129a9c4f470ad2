/* The input of a command that takes samples, or folded stacks in their place. */
#pragma once

#include "cli/filter.h"

/* Set `sink`, `samples`, and if folded stacks will do, where `folded_options` sends them. */
struct either_reader {
    struct sample_sink *sink;
    struct sample_reader samples;
    struct folded_options folded_options;

    struct folded_reader *folded; /* NULL if the input was samples */
    struct profile_summary summary;
};

/* Fails if the inputs have nothing in them, or are of both kinds. */
MUST_CHECK bool either_read(struct either_reader *reader, struct cli_words inputs,
                            struct error *error);
void either_reader_deinit(struct either_reader *reader);
