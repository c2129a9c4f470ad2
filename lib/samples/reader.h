/* Reads a whole input of samples text into a sink, on several threads if the sink can fork. */
#pragma once

#include "base/input.h"
#include "base/junk.h"
#include "samples/comments.h"

/* Set the options and zero the rest. One reader can take several inputs in turn. */
struct sample_reader {
    unsigned threads;
    bool strict; /* lines that make no sense are a failure */
    const struct notices *notices;

    struct stream_info info; /* complete by the time of the first sample */
    uint64_t samples, lost;
    struct junk junk; /* of the last input */
};

/* An input with no samples is not a failure here. Its junk is left for the caller to explain. */
MUST_CHECK bool sample_reader_read(struct sample_reader *reader, struct input *input,
                                   struct sample_sink *sink, struct error *error);
void sample_reader_deinit(struct sample_reader *reader);

/* Whether the start of an input is samples text. */
bool sample_text_is_likely(struct str start);
