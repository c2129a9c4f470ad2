#include "unit.h"

#include "base/spool.h"

#include <pthread.h>

enum {
    BATCHES = 2000,
    MEMORY_LIMIT = 4096
};

static void fill_batch(struct buffer *batch, size_t number)
{
    buffer_add_u64(batch, number);
    buffer_fill(batch, (char)number, number * 37 % 1500);
}

static bool put_batch(struct spool *spool, size_t number, struct error *error)
{
    SCOPED_BUFFER(batch);
    fill_batch(&batch, number);
    return spool_put(spool, &batch, error) && batch.len == 0;
}

static void assert_next_is(struct spool *spool, struct str expected)
{
    SCOPED_BUFFER(batch);
    struct error error;
    assert_true(spool_take(spool, &batch, &error));
    assert_true(str_equal(buffer_str(&batch), expected));
}

static void assert_next_is_batch(struct spool *spool, size_t number)
{
    SCOPED_BUFFER(expected);
    fill_batch(&expected, number);
    assert_next_is(spool, buffer_str(&expected));
}

static void *produce(void *spool)
{
    struct error error;
    for (size_t i = 0; i < BATCHES && put_batch(spool, i, &error); i++)
        continue;
    spool_close(spool);
    return NULL;
}

TEST(order_is_kept_between_threads)
{
    const enum spool_overflow overflows[] = {SPOOL_WAIT, SPOOL_SPILL};
    for (size_t kind = 0; kind < COUNT_OF(overflows); kind++) {
        struct spool *spool = spool_create(MEMORY_LIMIT, overflows[kind]);
        pthread_t producer;
        assert_int_equal(pthread_create(&producer, NULL, produce, spool), 0);
        for (size_t i = 0; i < BATCHES; i++)
            assert_next_is_batch(spool, i);
        assert_next_is(spool, STR(""));
        pthread_join(producer, NULL);
        spool_destroy(spool);
    }
}

TEST(order_is_kept_as_the_queue_moves_in_and_out_of_the_file)
{
    struct spool *spool = spool_create(MEMORY_LIMIT, SPOOL_SPILL);
    struct error error;
    uint64_t seed = 1;
    for (size_t put = 0, taken = 0; taken < BATCHES;) {
        for (uint64_t burst = random_below(&seed, 20); burst > 0; burst--)
            assert_true(put_batch(spool, put++, &error));
        for (uint64_t burst = random_below(&seed, 24); burst > 0 && taken < put; burst--)
            assert_next_is_batch(spool, taken++);
        assert_int_equal(spool_usage(spool).all_bytes == 0, taken == put);
    }
    spool_destroy(spool);
}

TEST(a_steady_backlog_takes_a_steady_amount_of_disk_within_its_cap)
{
    const size_t backlog = 100;
    struct spool *spool = spool_create(MEMORY_LIMIT * 4, SPOOL_SPILL);
    struct error error;
    spool_limit_disk(spool, 2 * backlog * 1500);
    for (size_t put = 0; put < 10 * BATCHES; put++) {
        assert_true(put_batch(spool, put, &error));
        if (put >= backlog)
            assert_next_is_batch(spool, put - backlog);
    }
    for (size_t more = 0; put_batch(spool, more, &error); more++)
        assert_true(more < BATCHES);
    assert_non_null(strstr(error.message, "has reached its cap"));
    spool_destroy(spool);
}

TEST(an_empty_batch_does_not_look_like_the_end)
{
    struct spool *spool = spool_create(MEMORY_LIMIT, SPOOL_SPILL);
    struct error error;
    assert_true(spool_put(spool, &(struct buffer){0}, &error) && put_batch(spool, 7, &error));
    assert_next_is_batch(spool, 7);
    spool_destroy(spool);
}

TEST(the_producer_learns_why_the_consumer_gave_up)
{
    struct spool *spool = spool_create(1, SPOOL_WAIT);
    struct error error;
    assert_true(put_batch(spool, 1, &error));
    spool_abort(spool, &(struct error){.message = "disk full"});
    assert_false(put_batch(spool, 2, &error));
    assert_string_equal(error.message, "disk full");
    spool_destroy(spool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_is_kept_between_threads),
        cmocka_unit_test(order_is_kept_as_the_queue_moves_in_and_out_of_the_file),
        cmocka_unit_test(a_steady_backlog_takes_a_steady_amount_of_disk_within_its_cap),
        cmocka_unit_test(an_empty_batch_does_not_look_like_the_end),
        cmocka_unit_test(the_producer_learns_why_the_consumer_gave_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
