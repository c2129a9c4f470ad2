/*
 * The life of a filter: its inputs, and its part when a signal reaches the whole pipeline.
 *
 * prec stops at the first Ctrl-C, so a filter that reads a pipe only has to carry on to the end of
 * its input for the result to be complete.
 */
#pragma once

#include "base/input.h"
#include "cli/cli.h"
#include "folded/reader.h"
#include "samples/reader.h"

/* Returns the inputs to read: `files`, or stdin. Prints usage if that is a terminal. */
struct cli_words filter_begin(struct cli_words files);

typedef bool filter_read_fn(void *context, struct input *input, struct error *error);

/* Opens each input in turn and gives it to `read`, until that fails. */
MUST_CHECK bool filter_read(struct cli_words inputs, filter_read_fn *read, void *context,
                            struct error *error);

void filter_report_lost(uint64_t lost, uint64_t kept);
/* After the last input: reports lost samples, and fails, saying why, if there were none at all. */
MUST_CHECK bool filter_check_samples(const struct sample_reader *reader, struct cli_words inputs,
                                     struct error *error);

/* Reads all the inputs as folded text. On success the caller releases the summary's measure. */
MUST_CHECK bool filter_read_folded(struct cli_words inputs, const struct folded_options *options,
                                   struct profile_summary *summary, struct error *error);

/* Looks at the start of a text input. */
MUST_CHECK bool filter_input_is_folded(struct input *input, bool *is_folded, struct error *error);
