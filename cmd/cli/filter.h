/*
 * The life of a filter: its inputs, and its part when a signal reaches the whole pipeline.
 *
 * prec stops at the first Ctrl-C, so a filter that reads a pipe only has to carry on to the end of
 * its input for the result to be complete.
 */
#pragma once

#include "base/input.h"
#include "cli/cli.h"
#include "load/loader.h"

/* Returns the inputs to read: `files`, or stdin. Prints usage if that is a terminal. */
struct cli_words filter_begin(struct cli_words files);

/*
 * Has the first signal that says stop call this, which must be safe in a signal handler. If it
 * returns true, it has ended a wait, and the filter carries on.
 */
void filter_call_on_stop(bool (*end_wait)(void));

typedef bool filter_read_fn(void *context, struct input *input, struct error *error);

/* Opens each input in turn and gives it to `read`, until that fails. */
MUST_CHECK bool filter_read(struct cli_words inputs, filter_read_fn *read, void *context,
                            struct error *error);
/* The same with loader_read(), and then loader_finish(). */
MUST_CHECK bool filter_load(struct cli_words inputs, struct loader *loader, struct error *error);
