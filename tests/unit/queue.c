/* The queue between unwinding and naming, when its consumer stalls. */
#include "unit.h"

#include "resolve/queue.h"

enum {
    DEPTH = 100
};

static void note_message(void *messages, const char *message)
{
    buffer_printf(messages, "%s\n", message);
}

/* Sample `number`, with addresses that do not compress. */
static void add_sample(struct queue *queue, struct object *object, uint64_t number)
{
    struct location locations[DEPTH] = {0};
    struct error error;
    uint64_t seed = number;
    for (size_t i = 0; i < DEPTH; i++)
        locations[i] = (struct location){object, random_below(&seed, UINT32_MAX) * (number | 1),
                                         hash_continue(number, &i, sizeof i)};
    struct queued head = {.time_ns = number, .location_count = DEPTH};
    assert_true(queue_add(queue, &head, locations, NULL, &error));
}

struct taken {
    uint64_t samples, dropped;
};

/* Each sample must be the next, but for those that were said to be dropped. */
static struct taken take_all(struct queue *queue)
{
    struct taken taken = {0};
    struct error error;
    struct str batch;
    do {
        assert_true(queue_take(queue, &batch, &error));
        queued_each (queued, batch) {
            assert_int_equal(queued->time_ns, taken.samples + taken.dropped + 1);
            taken.samples += queued->kind == QUEUED_SAMPLE;
            taken.dropped += queued->kind == QUEUED_DROPPED ? queued->period : 0;
        }
    } while (batch.len);
    return taken;
}

/* Queues more than fits in memory before anything is taken. */
static struct taken stall(enum queue_overflow overflow, const char *tmpdir, struct buffer *messages)
{
    const uint64_t count = 70000;
    struct error error;
    struct notices notices = {note_message, messages};
    struct object *object = object_create(OBJECT_FILE, STR("/bin/oven"));
    setenv("TMPDIR", tmpdir, true);
    struct queue *queue = queue_create(overflow, 1, &notices);
    for (uint64_t number = 1; number <= count; number++)
        add_sample(queue, object, number);
    assert_true(queue_flush(queue, &error));
    assert_true(object->references > 1);
    enum queue_pause pause = queue_pause(queue);
    queue_close(queue);

    struct taken taken = take_all(queue);
    assert_int_equal(taken.samples + taken.dropped, count);
    assert_int_equal(pause, taken.dropped ? QUEUE_IS_FILLING : QUEUE_HAS_ROOM);
    assert_int_equal(object->references, 1);
    queue_destroy(queue);
    object_release(object);
    return taken;
}

TEST(a_backlog_spills_and_comes_back_whole)
{
    SCOPED_BUFFER(messages);
    assert_int_equal(stall(QUEUE_SPILLS, "/tmp", &messages).dropped, 0);
    assert_int_equal(messages.len, 0);
}

TEST(without_a_disk_samples_are_dropped_counted_and_reported_once)
{
    SCOPED_BUFFER(messages);
    struct taken taken = stall(QUEUE_SPILLS, "/nonexistent", &messages);
    assert_true(taken.dropped > 0 && taken.samples > 20000);
    assert_non_null(strstr(buffer_cstr(&messages), "temporary file in /nonexistent"));
    assert_ptr_equal(strchr(messages.bytes, '\n'), messages.bytes + messages.len - 1);
}

TEST(a_recordings_queue_never_uses_the_disk_and_says_that_names_are_lost)
{
    SCOPED_BUFFER(messages);
    assert_true(stall(QUEUE_DROPS, "/tmp", &messages).dropped > 0);
    assert_non_null(strstr(buffer_cstr(&messages), "may lack some names"));
    assert_ptr_equal(strchr(messages.bytes, '\n'), messages.bytes + messages.len - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_backlog_spills_and_comes_back_whole),
        cmocka_unit_test(without_a_disk_samples_are_dropped_counted_and_reported_once),
        cmocka_unit_test(a_recordings_queue_never_uses_the_disk_and_says_that_names_are_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
