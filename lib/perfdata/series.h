/*
 * The files of one recording: just one, or a series that it is rotated through.
 *
 * The file in progress is always at the path that was given. At a seam it steps aside as
 * PATH.TIMESTAMP.part, and can still be added to; once finished it is PATH.TIMESTAMP. What an
 * earlier series left under any of these names counts as the oldest files of this one.
 *
 * One thread writes records and begins files. Another may finish them, in the same order.
 */
#pragma once

#include "perfdata/writer.h"

struct series_options {
    struct perfdata_writer_options file;
    bool rotates;
    size_t most_files; /* of the finished ones; 0 keeps them all */
    const struct notices *notices;
};

/* As perfdata_output_check(), and after it: whether a series can go by this path. */
MUST_CHECK bool perfdata_series_check(const char *path, struct error *error);

/* All that `options` points to must outlive the series. */
struct perfdata_series *perfdata_series_create(const struct series_options *options,
                                               struct error *error);
/* Files that are not finished stay as they are, and can be read. */
void perfdata_series_destroy(struct perfdata_series *series);

/* For the thread that writes records. */

/* The file in progress. */
struct perfdata_writer *perfdata_series_newest(struct perfdata_series *series);
/* False while too many files wait to be finished. */
bool perfdata_series_has_room(const struct perfdata_series *series);
/* Needs room. The file in progress is to be named after `wall_ns`. */
MUST_CHECK bool perfdata_series_begin_next(struct perfdata_series *series, uint64_t wall_ns,
                                           struct error *error);

/* For the thread that finishes files. */

/* The first file that is not finished. */
struct perfdata_writer *perfdata_series_oldest(struct perfdata_series *series);
/* Once for each perfdata_series_begin_next(), after it. Deletes the files that are too many. */
MUST_CHECK bool perfdata_series_finish_oldest(struct perfdata_series *series, struct error *error);

/* When both threads are done: finishes the file in progress. */
MUST_CHECK bool perfdata_series_finish(struct perfdata_series *series, struct error *error);
