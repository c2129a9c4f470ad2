#include "unit.h"

#include "heap/collector.h"
#include "process/kernel_clock.h"

#include <sys/wait.h>
#include <unistd.h>

struct scene {
    struct heap_handover *handover;
    struct event event;
    struct collector *collector;
};

static void scene_init(struct scene *scene)
{
    struct error error;
    *scene = (struct scene){
        heap_handover_create(&(struct heap_options){.interval = 1, .stack_copy = 64}, &error)};
    assert_non_null(scene->handover);
}

static void scene_start(struct scene *scene)
{
    struct error error;
    struct collector_options options = {scene->handover, &scene->event, .wake_fd = -1};
    scene->collector = collector_start(&options, &error);
    assert_non_null(scene->collector);
}

static void scene_deinit(struct scene *scene)
{
    collector_destroy(scene->collector);
    heap_handover_destroy(scene->handover);
}

static void send_sample(struct scene *scene, size_t slot, uint64_t size, uint64_t time_ns)
{
    *heap_slot(scene->handover->header, &scene->handover->settings, slot) =
        (struct heap_message){HEAP_SAMPLE, 7, 7, .time_ns = time_ns, .size = size};
    scene->handover->header->states[slot] = HEAP_SLOT_READY | 7;
}

/* 0 if there is none. */
static uint64_t take_size(struct scene *scene)
{
    struct message *message = collector_take(scene->collector, kernel_clock_now_ns());
    uint64_t size = message ? message->record.sample.period : 0;
    message_destroy(message);
    return size;
}

TEST(a_writer_that_died_holds_up_nobody_and_loses_its_slot)
{
    struct scene scene;
    scene_init(&scene);
    pid_t dead = fork();
    if (!dead)
        _exit(0);
    waitpid(dead, NULL, 0);
    _Atomic uint32_t *states = scene.handover->header->states;
    states[0] = HEAP_SLOT_WRITING | (uint32_t)getpid();
    states[1] = HEAP_SLOT_WRITING | (uint32_t)dead;
    send_sample(&scene, 2, 300, clock_now_ns());
    scene_start(&scene);
    assert_int_equal(take_size(&scene), 300);
    assert_int_equal(take_size(&scene), 0);
    for (int i = 0; i < 60000 && !collector_count_spoilt(scene.collector); i++)
        usleep(1000);
    assert_int_equal(states[1], HEAP_SLOT_FREE);
    assert_int_equal(states[0], HEAP_SLOT_WRITING | (uint32_t)getpid());
    scene_deinit(&scene);
}

TEST(a_clock_that_is_years_off_holds_up_no_sample)
{
    struct scene scene;
    scene_init(&scene);
    send_sample(&scene, 0, 300, UINT64_MAX / 2);
    send_sample(&scene, 1, 200, 0);
    scene_start(&scene);
    assert_int_equal(take_size(&scene), 200);
    assert_int_equal(take_size(&scene), 300);
    scene_deinit(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_writer_that_died_holds_up_nobody_and_loses_its_slot),
        cmocka_unit_test(a_clock_that_is_years_off_holds_up_no_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
