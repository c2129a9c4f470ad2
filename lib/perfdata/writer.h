/*
 * Writes records as a perf.data that perf 6.1 reads. Samples keep their chains and nothing of the
 * stack. The file is complete after every flush, so it opens however its writer ends.
 */
#pragma once

#include "base/clock.h"
#include "event/record.h"

struct perfdata_writer_options {
    const char *path;
    const struct event_list *events;
    struct str tracing_data;
    const char *command;
    bool compress;
    struct clock_reference (*read_clock)(void); /* called as a file begins; may be NULL */
    bool argv;                                  /* the names of threads have their command lines */
    bool writes_behind; /* a thread of its own compresses and writes, if records come fast */
};

/* Takes over `fd`, even if it fails. `events` and `path` must outlive the writer. */
struct perfdata_writer *perfdata_writer_create(const struct perfdata_writer_options *options,
                                               int fd, struct error *error);
void perfdata_writer_destroy(struct perfdata_writer *writer);

struct record_sink *perfdata_writer_sink(struct perfdata_writer *writer);
/* Writes entries of symbol/name_log.h at once. It may be for another thread than the sink is. */
MUST_CHECK bool perfdata_writer_add_names(struct perfdata_writer *writer, struct str entries,
                                          struct error *error);
/* In bytes. Records that have yet to be compressed do not count. */
uint64_t perfdata_writer_size(struct perfdata_writer *writer);
MUST_CHECK bool perfdata_writer_flush(struct perfdata_writer *writer, struct error *error);
MUST_CHECK bool perfdata_writer_finish(struct perfdata_writer *writer, struct error *error);
