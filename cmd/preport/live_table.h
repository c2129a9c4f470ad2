/* preport --live: the table of a stream that is still being written. */
#pragma once

#include "cli/cli.h"
#include "report/table.h"
#include "samples/reader.h"

/* Returns when the input has ended, with the last table in `out`. Exits if the user presses q. */
MUST_CHECK bool live_table_run(struct cli_words inputs, struct sample_reader *reader,
                               struct profile *profile, struct table_style style,
                               uint64_t interval_ns, struct writer *out, struct error *error);
