/* One run of pscript over a recording. */
#pragma once

#include "base/input.h"
#include "resolve/options.h"
#include "samples/stream.h"

struct replay_request {
    struct search search; /* the user's part of it */
    struct name_options names;
    const char *producer; /* the program and its version */
    const char *folder;   /* of the directory form, or NULL */
    bool header_only;
    bool announces_lines; /* so that the filters keep them */
};

enum replay_result {
    REPLAY_WHOLE,
    REPLAY_DAMAGED, /* the stream has the samples before the damage */
    REPLAY_FAILED,
};

enum replay_result replay_run(const struct replay_request *request, struct input *input,
                              struct stream *stream, struct error *error);
