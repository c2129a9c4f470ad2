#include "base/writer.h"

#include "base/array.h"
#include "base/file.h"
#include "base/write_behind.h"

#include <errno.h>
#include <unistd.h>

/* A shorter text is copied to join others. */
#define WORTH_A_CALL (32 * KIB)

/* Text that comes after the first `at` bytes of the buffer. */
struct loan {
    size_t at;
    struct str text;
};

struct lending {
    ARRAY(struct loan) loans, passed_loans;
    size_t size;                    /* of `loans` */
    struct buffer passed, gathered; /* the buffer of `passed_loans`; the short pieces of both */
    struct write_behind *behind;
};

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

static void empty(struct writer *writer, struct buffer *buffer)
{
    write_out(writer, buffer_str(buffer));
    buffer->len = 0;
}

static void gather(struct writer *writer, struct buffer *gathered, struct str piece)
{
    if (piece.len < WORTH_A_CALL)
        buffer_add_str(gathered, piece);
    if (piece.len >= WORTH_A_CALL || gathered->len >= WRITER_FULL_SIZE)
        empty(writer, gathered);
    if (piece.len >= WORTH_A_CALL)
        write_out(writer, piece);
}

static void write_passed(void *context)
{
    struct writer *writer = context;
    struct lending *lending = writer->lending;
    struct str own = buffer_str(&lending->passed);
    size_t done = 0;
    array_each (loan, &lending->passed_loans) {
        gather(writer, &lending->gathered, str_skip(str_head(own, loan->at), done));
        gather(writer, &lending->gathered, loan->text);
        done = loan->at;
    }
    gather(writer, &lending->gathered, str_skip(own, done));
    empty(writer, &lending->gathered);
    lending->passed.len = lending->passed_loans.count = 0;
}

void writer_lend(struct writer *writer, struct str text)
{
    if (writer->fd < 0) {
        buffer_add_str(&writer->buffer, text);
        return;
    }
    if (!writer->lending) {
        writer->lending = memory_new(struct lending);
        writer->lending->behind = write_behind_create(write_passed, writer);
    }
    array_push(&writer->lending->loans, (struct loan){writer->buffer.len, text});
    writer->lending->size += text.len;
}

void writer_pass_on(struct writer *writer)
{
    struct lending *lending = writer->lending;
    if (!lending)
        return;
    write_behind_wait(lending->behind);
    if (!lending->loans.count)
        return;
    array_swap(&lending->loans, &lending->passed_loans);
    buffer_swap(&writer->buffer, &lending->passed);
    if (lending->size >= WRITER_FULL_SIZE)
        write_behind_start(lending->behind);
    else
        write_passed(writer);
    lending->size = 0;
}

void writer_flush(struct writer *writer)
{
    if (writer->lending) {
        writer_pass_on(writer);
        write_behind_wait(writer->lending->behind);
    }
    empty(writer, &writer->buffer);
}

void writer_write(struct writer *writer, struct str text)
{
    if (text.len < WORTH_A_CALL || writer->fd < 0) {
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

static void end_lending(struct lending *lending)
{
    if (!lending)
        return;
    write_behind_destroy(lending->behind);
    array_deinit(&lending->loans);
    array_deinit(&lending->passed_loans);
    buffer_deinit(&lending->passed);
    buffer_deinit(&lending->gathered);
    free(lending);
}

void writer_abandon(struct writer *writer)
{
    end_lending(writer->lending);
    file_close(&writer->fd);
    destination_destroy(writer->destination);
    buffer_deinit(&writer->buffer);
    pipe_pages_deinit(&writer->pages);
    *writer = (struct writer){.fd = -1};
}
