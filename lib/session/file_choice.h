/* Which files of a recording --time needs, and what the stream says of them together. */
#pragma once

#include "session/recording_files.h"

/* Settles the windows, and marks the files that they touch. Says what is odd about those. */
MUST_CHECK bool file_choice_make(struct recording_files *files, struct time_windows *times,
                                 struct error *error);
/* As describe_recording(), for the chosen files: all their events, and what they agree on. */
size_t file_choice_describe(const struct recording_files *files, struct stream_info *info);
