/*
 * Buffered output. Append to `buffer` and call writer_drain() between records. The first write
 * error is kept and later output is discarded, so it is enough to check writer_close().
 */
#pragma once

#include "base/buffer.h"
#include "base/destination.h"
#include "base/pipe_pages.h"

#include <stdatomic.h>

#define WRITER_FULL_SIZE (128 * KIB)

struct writer {
    struct buffer buffer;
    int fd; /* or -1, to keep all in the buffer */
    atomic_int errnum;
    struct destination *destination; /* NULL for stdout */
    const char *name;                /* for messages */
    const char *temporary_path;      /* NULL when the output is written in place */
    struct pipe_pages pages;
    struct lending *lending; /* NULL until text is lent */
};

/*
 * NULL and "-" are stdout; for other paths see base/destination.h. A regular file appears, whole,
 * at writer_close(). End with that or with writer_abandon().
 */
MUST_CHECK bool writer_open(struct writer *writer, const char *path, struct error *error);
void writer_flush(struct writer *writer);
/* As adding it to the buffer and draining that, but a long text is not copied. */
void writer_write(struct writer *writer, struct str text);
/*
 * As writer_write(), but the text is only noted. writer_pass_on() then starts to write all so far,
 * on a thread of its own if that is much. The text must last until a second writer_pass_on() has
 * returned, or a flush has. From here on the writer must not move.
 */
void writer_lend(struct writer *writer, struct str text);
void writer_pass_on(struct writer *writer);
/* Fails if a write has. */
MUST_CHECK bool writer_check(const struct writer *writer, struct error *error);
MUST_CHECK bool writer_close(struct writer *writer, struct error *error);
void writer_abandon(struct writer *writer);

static inline void writer_drain(struct writer *writer)
{
    if (writer->buffer.len >= WRITER_FULL_SIZE && writer->fd >= 0)
        writer_flush(writer);
}
