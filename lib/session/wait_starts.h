/*
 * A wait is recorded when it ends, so a file's waits begin before its first sample, which is all
 * that its header tells.
 */
#pragma once

#include "session/recording_files.h"

bool wait_starts_matter(const struct stream_info *info);
/* As recording_summarize(), but from where the first wait began. Always uses the reader up. */
struct recording_summary wait_starts_summarize(struct perfdata_reader *reader);
/*
 * A time that no sample of the file begins before. It is exact unless the file follows another of
 * its series, which saves reading it.
 */
uint64_t wait_starts_bound(struct recording_files *files, struct recording_file *file);
