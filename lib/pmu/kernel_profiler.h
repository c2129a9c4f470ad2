/* The kernel's function profiler. The whole machine has one, so it is left as it was found. */
#pragma once

#include "base/file.h"

/* Zeroed is not started. */
struct kernel_profiler {
    bool has_tracefs;
    int tracefs;
    _Atomic bool touched;
    struct buffer old_filter;
};

/* `globs` are separated by commas. Call kernel_profiler_deinit() even on failure. */
MUST_CHECK bool kernel_profiler_start(struct kernel_profiler *profiler, struct str globs,
                                      struct error *error);
/* Stops it and puts the settings back. Safe in a signal handler. */
void kernel_profiler_stop(struct kernel_profiler *profiler);

/* The names of its result files, one for each CPU, and the text of one. */
void kernel_profiler_list(const struct kernel_profiler *profiler, file_names *names);
MUST_CHECK bool kernel_profiler_read(const struct kernel_profiler *profiler, const char *name,
                                     struct buffer *text, struct error *error);
void kernel_profiler_deinit(struct kernel_profiler *profiler);
