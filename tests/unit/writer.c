/* The writer on pipes, which it gives references to its own pages. */
#include "unit.h"

#include "base/file.h"
#include "base/side_task.h"
#include "base/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* Several huge pages. */
#define TOTAL (15 * MIB)

struct job {
    struct writer writer;
    struct buffer bytes;
    bool is_written;
};

/* Lends it in parts, among which others are added. `room` is the lender's until it is used again.
 */
static void lend(struct writer *writer, struct str piece, struct buffer *room, uint64_t *seed)
{
    room->len = 0;
    buffer_add_str(room, piece);
    for (struct str rest = buffer_str(room); rest.len;) {
        struct str part = str_head(rest, 1 + random_below(seed, 100 * KIB));
        if (random_below(seed, 4))
            writer_lend(writer, part);
        else
            buffer_add_str(&writer->buffer, part);
        rest = str_skip(rest, part.len);
    }
    writer_pass_on(writer);
}

/* Writes in pieces of all sizes, by each way into the writer, and closes. */
static void *write_all(void *context)
{
    struct job *job = context;
    uint64_t seed = 1;
    SCOPED_BUFFER(room);
    SCOPED_BUFFER(last_room);
    for (struct str rest = buffer_str(&job->bytes); rest.len;) {
        struct str piece = str_head(rest, 1 + random_below(&seed, 400 * KIB));
        if (random_below(&seed, 2)) {
            buffer_swap(&room, &last_room);
            lend(&job->writer, piece, &room, &seed);
        } else if (random_below(&seed, 2)) {
            writer_write(&job->writer, piece);
        } else {
            buffer_add_str(&job->writer.buffer, piece);
            writer_flush(&job->writer);
        }
        rest = str_skip(rest, piece.len);
    }
    struct error error;
    job->is_written = writer_close(&job->writer, &error);
    return NULL;
}

/* Returns the end to read. */
static int start_job(struct job *job, struct side_task *task, int flags)
{
    int ends[2];
    assert_int_equal(pipe2(ends, flags), 0);
    *job = (struct job){.writer = {.fd = ends[1], .name = "pipe"}};
    for (uint64_t word = 0; job->bytes.len < TOTAL; word++)
        buffer_add_u64(&job->bytes, word);
    side_task_start(task, write_all, job, true);
    return ends[0];
}

static void assert_arrived(struct job *job, const struct buffer *received)
{
    assert_true(job->is_written);
    assert_true(str_equal(buffer_str(received), buffer_str(&job->bytes)));
    buffer_deinit(&job->bytes);
}

TEST(all_bytes_arrive_in_order_whether_or_not_the_pipe_blocks)
{
    for (int flags = 0; flags <= O_NONBLOCK; flags += O_NONBLOCK) {
        struct job job;
        struct side_task task;
        SCOPED_FD from = start_job(&job, &task, flags);
        SCOPED_BUFFER(received);
        for (ssize_t done; (done = file_read_some(from, buffer_reserve(&received, MIB), MIB)) > 0;)
            received.len += (size_t)done;
        side_task_finish(&task);
        assert_arrived(&job, &received);
    }
}

/* As pv does, or a reader that sends to a socket. */
TEST(pages_that_a_reader_has_spliced_and_kept_never_change)
{
    struct job job;
    struct side_task task;
    SCOPED_FD from = start_job(&job, &task, 0);
    ARRAY(int) keepers = {0};
    for (ssize_t moved = 1; moved > 0;) {
        int ends[2];
        assert_int_equal(pipe(ends), 0);
        moved = splice(from, NULL, ends[1], NULL, MIB, 0);
        close(ends[1]);
        array_push(&keepers, ends[0]);
    }
    side_task_finish(&task);

    SCOPED_BUFFER(received);
    array_each (keeper, &keepers) {
        assert_true(file_read_rest(*keeper, &received));
        close(*keeper);
    }
    array_deinit(&keepers);
    assert_arrived(&job, &received);
}

TEST(a_reader_that_has_gone_is_a_write_error)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    signal(SIGPIPE, SIG_IGN);
    struct writer writer = {.fd = ends[1]};
    buffer_fill(&writer.buffer, 'x', MIB);
    writer_flush(&writer);
    assert_int_equal(writer.errnum, EPIPE);
    writer_abandon(&writer);
}

TEST(so_it_is_for_text_that_was_lent)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    signal(SIGPIPE, SIG_IGN);
    struct writer writer = {.fd = ends[1], .name = "pipe"};
    SCOPED_BUFFER(text);
    buffer_fill(&text, 'x', MIB);
    writer_lend(&writer, buffer_str(&text));
    writer_pass_on(&writer);
    struct error error;
    assert_false(writer_close(&writer, &error));
    assert_int_equal(error.errnum, EPIPE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_bytes_arrive_in_order_whether_or_not_the_pipe_blocks),
        cmocka_unit_test(pages_that_a_reader_has_spliced_and_kept_never_change),
        cmocka_unit_test(a_reader_that_has_gone_is_a_write_error),
        cmocka_unit_test(so_it_is_for_text_that_was_lent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
