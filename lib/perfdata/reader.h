/* Reads a perf.data in any form, and replays its records in time order. */
#pragma once

#include "base/input.h"
#include "perfdata/auxtrace.h"
#include "perfdata/metadata.h"
#include "symbol/stored_names.h"

/*
 * Reads as far as the first sample, so that the metadata is complete. `folder` is that of the
 * directory form, whose file `data` is the input; or NULL. All three must outlive the reader.
 */
struct perfdata_reader *perfdata_reader_create(struct input *input, const char *folder,
                                               const struct notices *notices, struct error *error);
void perfdata_reader_destroy(struct perfdata_reader *reader);

const struct metadata *perfdata_reader_metadata(const struct perfdata_reader *reader);

/*
 * The names that the recording carries, as far as they are sound. They come after their samples, so
 * this goes through the whole file. Call it once, before the replay; the reader keeps the result.
 */
const struct stored_names *perfdata_reader_load_names(struct perfdata_reader *reader);

/*
 * For a caller that decodes the hardware trace, which then does not count as skipped. Finds none in
 * a pipe. Call it once, before the replay.
 */
void perfdata_reader_find_trace(struct perfdata_reader *reader, struct auxtrace *trace);

/* For the paging of a mapped file. Call it at most once. */
void perfdata_reader_use_workers(struct perfdata_reader *reader, unsigned workers);
/* Gives the sink every record up to the end, or up to the damage. Fails only if the sink does. */
MUST_CHECK bool perfdata_reader_replay(struct perfdata_reader *reader, struct record_sink *sink,
                                       struct error *error);
/* Afterwards: fails if the recording was damaged, and says what else was amiss or left out. */
MUST_CHECK bool perfdata_reader_report(const struct perfdata_reader *reader, struct error *error);
