/*
 * From records in time order to named samples; prec and pscript differ only in their source.
 *
 * The caller's thread follows tasks and unwinds. Locations then queue for a thread that reads debug
 * info and feeds the sink. While recording, neither slow debug info nor a stalled reader holds up
 * the caller: see queue.h.
 */
#pragma once

#include "process/known_code.h"
#include "resolve/options.h"
#include "resolve/wait_totals.h"
#include "samples/comments.h"

struct resolver *resolver_create(const struct resolver_options *options, struct error *error);
void resolver_destroy(struct resolver *resolver);

struct record_sink *resolver_sink(struct resolver *resolver);
/* As of the last record that the sink took, and for the thread that gives it records. */
struct known_code resolver_known_code(struct resolver *resolver);
/* Once it has had RECORD_STOPPED. */
struct wait_totals resolver_wait_totals(const struct resolver *resolver);
/* Waits until the sink has had every sample. */
MUST_CHECK bool resolver_finish(struct resolver *resolver, struct stream_totals *totals,
                                struct error *error);
