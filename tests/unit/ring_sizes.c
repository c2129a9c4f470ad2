#include "unit.h"

#include "live/plan.h"

static size_t all_rings(struct perf_event_attr attr, size_t cpu_count, bool is_for_tasks)
{
    struct event_list events = {0};
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_CPU_CLOCK;
    attr.sample_stack_user = 32 * KIB;
    event_list_add(&events, &attr, STR("cpu-clock"));
    size_t size = plan_ring_size(&events, cpu_count, is_for_tasks, false);
    event_list_deinit(&events);
    return size * cpu_count;
}

static const struct perf_event_attr usual = {.freq = true, .sample_freq = 997};

static void a_few_cpus_each_hold_a_fifth_of_a_second(void **state)
{
    (void)state;
    assert_int_equal(all_rings(usual, 2, true), 2 * (8 * MIB));
    assert_int_equal(all_rings(usual, 8, true), 8 * (8 * MIB));
}

static void a_command_pins_little_of_a_large_machine(void **state)
{
    (void)state;
    assert_int_equal(all_rings(usual, 64, true), 64 * MIB);
    assert_int_equal(all_rings(usual, 256, true), 256 * (512 * KIB));
}

static void the_whole_system_or_an_unknown_rate_gets_more(void **state)
{
    (void)state;
    assert_int_equal(all_rings(usual, 64, false), 512 * MIB);
    assert_int_equal(all_rings((struct perf_event_attr){.sample_period = 1}, 64, true), 512 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_few_cpus_each_hold_a_fifth_of_a_second),
        cmocka_unit_test(a_command_pins_little_of_a_large_machine),
        cmocka_unit_test(the_whole_system_or_an_unknown_rate_gets_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
