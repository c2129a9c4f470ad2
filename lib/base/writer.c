#include "base/writer.h"

#include "base/file.h"

#include <errno.h>
#include <unistd.h>

bool writer_open(struct writer *writer, const char *path, struct error *error)
{
    *writer = (struct writer){.fd = -1};
    if (!path || strcmp(path, "-") == 0) {
        writer->fd = STDOUT_FILENO;
        writer->name = "standard output";
    } else {
        writer->destination = destination_find(path, error);
        if (!writer->destination ||
            (writer->fd = destination_open(writer->destination, error)) < 0) {
            writer_abandon(writer);
            return false;
        }
        writer->name = writer->destination->given_path;
        writer->temporary_path = writer->destination->temporary_path;
    }
    file_enlarge_pipe(writer->fd);
    return true;
}

static void write_out(struct writer *writer, struct str bytes)
{
    if (!writer->errnum &&
        !file_write_all(writer->fd, pipe_pages_send(&writer->pages, writer->fd, bytes)))
        writer->errnum = errno;
}

void writer_flush(struct writer *writer)
{
    write_out(writer, buffer_str(&writer->buffer));
    writer->buffer.len = 0;
}

void writer_write(struct writer *writer, struct str text)
{
    const size_t worth_a_call = 32 * KIB;
    if (text.len < worth_a_call || writer->fd < 0) {
        buffer_add_str(&writer->buffer, text);
        writer_drain(writer);
        return;
    }
    writer_flush(writer);
    write_out(writer, text);
}

bool writer_check(const struct writer *writer, struct error *error)
{
    return !writer->errnum || fail_errno(error, writer->errnum, "%s: cannot write", writer->name);
}

bool writer_close(struct writer *writer, struct error *error)
{
    writer_flush(writer);
    if (close(writer->fd) < 0 && !writer->errnum)
        writer->errnum = errno;
    writer->fd = -1;
    bool written = writer_check(writer, error) &&
                   (!writer->destination || destination_commit(writer->destination, error));
    writer_abandon(writer);
    return written;
}

void writer_abandon(struct writer *writer)
{
    file_close(&writer->fd);
    destination_destroy(writer->destination);
    buffer_deinit(&writer->buffer);
    pipe_pages_deinit(&writer->pages);
    *writer = (struct writer){.fd = -1};
}
