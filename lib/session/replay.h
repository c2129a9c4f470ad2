/* One run of pscript over a recording, in one file or in several. */
#pragma once

#include "base/input.h"
#include "itrace/options.h"
#include "resolve/options.h"
#include "samples/stream.h"
#include "session/recording_files.h"

struct replay_request {
    struct search search; /* the user's part of it */
    struct name_options names;
    const char *producer;                /* the program and its version */
    const struct itrace_options *itrace; /* NULL to skip a hardware trace; for one file only */
    unsigned workers;                    /* the most for each stage */
    bool header_only;
    bool announces_lines; /* so that the filters keep them */
};

enum replay_result {
    REPLAY_WHOLE,
    REPLAY_DAMAGED, /* the stream has the samples before the damage */
    REPLAY_FAILED,
};

/* `folder` is that of the directory form, whose file `data` is the input; or NULL. */
enum replay_result replay_run(const struct replay_request *request, struct input *input,
                              const char *folder, struct stream *stream, struct error *error);
/*
 * Reads in turn the files that were chosen. One that is damaged does not keep
 * the others from being read.
 */
enum replay_result replay_run_files(const struct replay_request *request,
                                    struct recording_files *files, struct stream *stream,
                                    struct error *error);
