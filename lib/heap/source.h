/*
 * Samples of a command's allocations, from the library that is preloaded into it. They are merged
 * by time into the kernel's records of tasks and mappings, and from there are samples like any.
 */
#pragma once

#include "heap/collector.h"
#include "heap/coverage.h"

struct heap_outcome {
    uint64_t bytes;             /* that were allocated, going by the samples */
    uint64_t dropped, spoilt;   /* samples that found no slot, and that made no sense */
    uint64_t unclaimed;         /* samples whose frees could not have been followed */
    uint64_t dropped_greetings; /* so many of the gaps may be none */
    const struct coverage *coverage;
};

/* Before the command is forked, which must be given heap_source_environment(). */
struct heap_source *heap_source_create(const struct heap_options *options,
                                       const struct notices *notices, struct error *error);
/* Once the command has ended. Says so if it has to leave the library's file behind. */
void heap_source_destroy(struct heap_source *source);
char **heap_source_environment(const struct heap_source *source);

/*
 * Before the command runs. Fills in the `handover` of the options, which must last until
 * heap_source_detach().
 */
MUST_CHECK bool heap_source_attach(struct heap_source *source, struct collector_options options,
                                   struct error *error);
/* What to give the kernel's records to. They go on to `next`, with the samples among them. */
struct record_sink *heap_source_sink(struct heap_source *source, struct record_sink *next);
/* Starts or stops sampling. Frees are followed either way. */
void heap_source_switch(struct heap_source *source, bool enable);
/* Stops sampling for good. What is held now counts as leaked. */
void heap_source_stop(struct heap_source *source);
/* When the sink will get no more. Returns what lasts as long as the source. */
const struct heap_outcome *heap_source_detach(struct heap_source *source);
