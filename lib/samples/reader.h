/* Reads a whole input of samples text into a sink, on several threads if the sink can fork. */
#pragma once

#include "base/input.h"
#include "base/junk.h"
#include "samples/comments.h"
#include "samples/stream_cuts.h"

struct cut_input {
    const char *name;
    struct stream_cuts cuts;
};

/* Set the options and zero the rest. One reader can take several inputs in turn. */
struct sample_reader {
    unsigned threads;
    bool strict; /* lines that make no sense are a failure */
    const struct notices *notices;

    struct stream_info info; /* complete by the time of the first sample */
    uint64_t samples, lost;
    ARRAY(struct cut_input) cut_inputs;
    const char *input_name; /* these two are of the last input */
    struct junk junk;
};

/* An input with no samples is not a failure yet. The input's name must outlive the reader. */
MUST_CHECK bool sample_reader_read(struct sample_reader *reader, struct input *input,
                                   struct sample_sink *sink, struct error *error);
/* After the last input: says what is missing, and fails, saying why, if there were no samples. */
MUST_CHECK bool sample_reader_finish(const struct sample_reader *reader, struct error *error);
void sample_reader_deinit(struct sample_reader *reader);
