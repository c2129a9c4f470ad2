/* Loads a profile from inputs of samples, folded stacks or another tool's dumps, into sinks. */
#pragma once

#include "folded/reader.h"
#include "import/importer.h"
#include "samples/reader.h"

/* Set what applies of the first three groups, with at least one sink, and zero the rest. */
struct loader {
    bool strict; /* lines that make no sense are a failure */
    const struct notices *notices;

    struct sample_sink *sample_sink; /* NULL to refuse samples */
    unsigned threads;
    struct import import; /* zeroed unless the samples are to come from an importer's format */

    struct stack_sink stack_sink; /* zeroed to refuse folded stacks, */
    const char *folded_refusal;   /* with these words */
    enum folded_columns columns;

    struct sample_reader samples;
    struct folded_reader *folded;   /* NULL unless the input was folded stacks, */
    struct profile_summary summary; /* which loader_finish() sums up here */
};

/* Call it for each input. Samples and folded stacks cannot be mixed. */
MUST_CHECK bool loader_read(struct loader *loader, struct input *input, struct error *error);
/* Says what the inputs lack. Fails if they had nothing in them. */
MUST_CHECK bool loader_finish(struct loader *loader, struct error *error);
void loader_deinit(struct loader *loader);
