/* The time of one thread, from made-up records of its switches. Times are in milliseconds. */
#include "unit.h"

#include "resolve/waiting.h"

enum {
    TID = 7
};

struct scene {
    struct waits waits;
    struct tasks tasks;
    struct event switches, clock;
    uint64_t with_stack_ns, latest_ns;
};

static bool add_up(void *context, const struct record *sample, const struct chain *chain,
                   bool was_woken, struct error *error)
{
    struct scene *scene = context;
    (void)was_woken;
    (void)error;
    assert_true(sample->time_ns >= scene->latest_ns);
    scene->latest_ns = sample->time_ns;
    scene->with_stack_ns += chain->is_unsampled ? 0 : sample->sample.period;
    return true;
}

static struct record record_at(uint32_t type, uint64_t time_ms)
{
    return (struct record){.type = type, .pid = TID, .tid = TID, .time_ns = time_ms * NS_PER_MS};
}

static void take(struct scene *scene, struct record record)
{
    struct error error;
    assert_true(waits_update(&scene->waits, &record, &error));
}

static void begin(struct scene *scene)
{
    *scene = (struct scene){
        .waits = {&scene->switches, &scene->clock, true, &scene->tasks, add_up, scene},
        .clock.attr.sample_period = NS_PER_MS};
    take(scene, record_at(RECORD_ENABLED, 0));
}

static void block(struct scene *scene, uint64_t time_ms, bool is_sampled)
{
    struct record record = record_at(PERF_RECORD_SWITCH, time_ms);
    record.misc = PERF_RECORD_MISC_SWITCH_OUT;
    if (is_sampled) {
        struct record sample = record_at(PERF_RECORD_SAMPLE, time_ms);
        take(scene, sample);
        waits_begin(&scene->waits, &sample, &(struct chain){0});
    }
    take(scene, record);
}

static void resume(struct scene *scene, uint64_t time_ms)
{
    take(scene, record_at(PERF_RECORD_SWITCH, time_ms));
}

static void lose(struct scene *scene, uint64_t from_ms, uint64_t until_ms)
{
    take(scene, (struct record){.type = RECORD_SWITCHES_LOST,
                                .lost_span = {from_ms * NS_PER_MS, until_ms * NS_PER_MS}});
}

struct expected_ms {
    uint64_t with_stack, run, wait, loss;
};

static void end(struct scene *scene, uint64_t time_ms, struct expected_ms expected)
{
    const uint64_t *unsampled_ns = scene->waits.totals.unsampled_ns;
    take(scene, record_at(RECORD_STOPPED, time_ms));
    assert_int_equal(scene->with_stack_ns, expected.with_stack * NS_PER_MS);
    assert_int_equal(unsampled_ns[UNSAMPLED_RUN], expected.run * NS_PER_MS);
    assert_int_equal(unsampled_ns[UNSAMPLED_WAIT], expected.wait * NS_PER_MS);
    assert_int_equal(unsampled_ns[UNSAMPLED_LOSS], expected.loss * NS_PER_MS);
}

TEST(a_wait_with_no_stack_goes_only_to_one_of_about_its_length)
{
    struct scene scene;
    begin(&scene);
    block(&scene, 100, false);
    resume(&scene, 110);
    block(&scene, 111, false);
    resume(&scene, 411);
    block(&scene, 412, true);
    resume(&scene, 424);
    end(&scene, 425, (struct expected_ms){.with_stack = 22, .run = 3, .wait = 300});
}

TEST(a_gap_does_not_go_to_the_wait_that_had_just_begun)
{
    struct scene scene;
    begin(&scene);
    lose(&scene, 100, 1000);
    block(&scene, 100, true);
    take(&scene, record_at(RECORD_TICK, 999));
    resume(&scene, 1001);
    end(&scene, 1001, (struct expected_ms){.wait = 1, .loss = 900});
}

TEST(a_gap_is_not_running_time)
{
    struct scene scene;
    begin(&scene);
    lose(&scene, 100, 2000);
    block(&scene, 90, true);
    resume(&scene, 100);
    take(&scene, record_at(RECORD_TICK, 1999));
    block(&scene, 2002, true);
    end(&scene, 2007, (struct expected_ms){.with_stack = 15, .run = 2, .loss = 1900});
}

TEST(a_thread_that_exits_in_a_gap_has_lost_the_rest_of_its_life)
{
    struct scene scene;
    begin(&scene);
    lose(&scene, 100, 2000);
    block(&scene, 90, true);
    resume(&scene, 100);
    take(&scene, record_at(PERF_RECORD_EXIT, 600));
    end(&scene, 3000, (struct expected_ms){.with_stack = 10, .loss = 500});
}

TEST(a_long_wait_goes_on_through_a_gap)
{
    struct scene scene;
    begin(&scene);
    block(&scene, 100, true);
    lose(&scene, 1000, 1500);
    resume(&scene, 2100);
    end(&scene, 2100, (struct expected_ms){.with_stack = 2000});
}

TEST(the_waker_of_a_wait_with_no_stack_goes_to_no_later_one)
{
    struct event event = {0};
    struct tasks tasks = {0};
    struct waiting waiting = {.waits = {.event = &event, .tasks = &tasks}};
    struct record waking = record_at(PERF_RECORD_SAMPLE, 10);
    struct record resumed = record_at(PERF_RECORD_SWITCH, 11);
    struct record wait = record_at(PERF_RECORD_SAMPLE, 20);
    struct error error;
    wait.sample.period = 15 * NS_PER_MS;
    wakers_add(&waiting.wakers, TID, &waking, "waker", &(struct chain){0});
    assert_non_null(wakers_take(&waiting.wakers, &wait));

    wakers_add(&waiting.wakers, TID, &waking, "waker", &(struct chain){0});
    assert_true(waiting_update(&waiting, &resumed, &error));
    assert_null(wakers_take(&waiting.wakers, &wait));
    waiting_deinit(&waiting);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_with_no_stack_goes_only_to_one_of_about_its_length),
        cmocka_unit_test(a_gap_does_not_go_to_the_wait_that_had_just_begun),
        cmocka_unit_test(a_gap_is_not_running_time),
        cmocka_unit_test(a_thread_that_exits_in_a_gap_has_lost_the_rest_of_its_life),
        cmocka_unit_test(a_long_wait_goes_on_through_a_gap),
        cmocka_unit_test(the_waker_of_a_wait_with_no_stack_goes_to_no_later_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
