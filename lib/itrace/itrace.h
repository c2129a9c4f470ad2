/*
 * Makes samples from the Intel PT trace of a recording, and puts them among its records by time.
 *
 * The records say which thread was on each CPU, and what it had mapped. A trace with no times is
 * decoded as in perf: all of a thread's when that exits, with the mappings that it has then.
 */
#pragma once

#include "itrace/options.h"
#include "perfdata/reader.h"
#include "process/known_code.h"

/* `input` is the reader's, and must be a file. It and the reader must outlive the result. */
struct itrace *itrace_create(const struct itrace_options *options, struct perfdata_reader *reader,
                             const struct input *input, struct error *error);
void itrace_destroy(struct itrace *itrace);

/* Those of the samples that it makes. */
const struct event_list *itrace_events(const struct itrace *itrace);
/* In place of perfdata_reader_replay(). `sink` keeps `code` up to date with what it takes. */
MUST_CHECK bool itrace_replay(struct itrace *itrace, struct record_sink *sink,
                              struct known_code code, struct error *error);
/* Afterwards: says what could not be decoded. */
void itrace_report(const struct itrace *itrace, const struct notices *notices);
