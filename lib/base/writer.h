/*
 * Buffered output. Append to `buffer` and call writer_drain() between records. The first write
 * error is kept and later output is discarded, so it is enough to check writer_close().
 */
#pragma once

#include "base/buffer.h"

#define WRITER_STDERR "/dev/stderr"

struct writer {
    struct buffer buffer;
    int fd; /* or -1, to keep all in the buffer */
    int errnum;
    char *name;
    char *final_path; /* both NULL when the output is written in place */
    char *temporary_path;
};

/*
 * NULL and "-" are stdout. A regular file is written under a temporary name and appears, whole, at
 * writer_close(). A device or pipe is written in place. End with writer_close() or
 * writer_abandon().
 */
MUST_CHECK bool writer_open(struct writer *writer, const char *path, struct error *error);
void writer_flush(struct writer *writer);
/* Fails if a write has. */
MUST_CHECK bool writer_check(const struct writer *writer, struct error *error);
MUST_CHECK bool writer_close(struct writer *writer, struct error *error);
void writer_abandon(struct writer *writer);

static inline void writer_drain(struct writer *writer)
{
    if (writer->buffer.len >= 128 * KIB && writer->fd >= 0)
        writer_flush(writer);
}
