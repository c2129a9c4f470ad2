/* Cuts the bytes of a mapped file or a pipe into records, and decompresses the compressed ones. */
#pragma once

#include "base/input.h"
#include "event/perf_abi.h"

#include <zstd.h>

/* Set `name` and `offset`, and either `mapped` or `pipe`; zero the rest. */
struct source {
    const char *name;
    uint64_t offset;   /* in its file, of the next record */
    struct str mapped; /* what is left of it */
    struct input *pipe;
    size_t pipe_used; /* of the pipe's pending bytes */

    /* All the compressed records of a source are one stream, and a record may span two of them. */
    ZSTD_DStream *zstd;
    ZSTD_inBuffer compressed;
    bool may_decompress_more;
    uint64_t compressed_offset;
    struct buffer decompressed;
    size_t decompressed_used;

    uint64_t hardware_trace_size;
};

/* Its bytes are valid until the next call, or, if `is_mapped`, for as long as the mapping. */
struct raw_record {
    struct perf_event_header header;
    struct str bytes;
    struct str payload; /* tracing data, which follows its record */
    uint64_t offset;    /* its own, or that of the compressed record that holds it */
    bool is_mapped;
};

enum source_result {
    SOURCE_RECORD,
    SOURCE_END,
    SOURCE_ENDS_IN_TEXT, /* such as perf's own messages */
    SOURCE_DAMAGED,      /* or cut short, or unreadable; the error says where */
};

enum source_result source_next(struct source *source, struct raw_record *record,
                               struct error *error);
/* Whether source_next() would have to wait for a pipe. */
bool source_would_wait(const struct source *source);
void source_deinit(struct source *source);

/* "NAME: damaged at byte offset N: `fault`" */
void source_describe_damage(struct error *error, const char *name, uint64_t offset,
                            const char *fault);
