#include "unit.h"

#include "runtime/jit_clock.h"

/* By the samples' clock, a dump is made at 1000 s, and gets functions from 1001 s to 1005 s. */
#define MADE_NS (1000 * NS_PER_S)
#define FIRST_NS (1001 * NS_PER_S)
#define LATEST_NS (1005 * NS_PER_S)
#define NOW_NS (1010 * NS_PER_S)

static const struct jit_landmarks LAUNCHED = {MADE_NS - NS_PER_S, MADE_NS + 100 * NS_PER_US,
                                              LATEST_NS - 3 * NS_PER_MS, NOW_NS};
static const struct jit_landmarks ATTACHED = {MADE_NS - NS_PER_S, 0, LATEST_NS, NOW_NS};

static const struct jit_clocks CLOCKS = {
    .wall = {1700000000 * NS_PER_S, NOW_NS, 1},
    .since_boot = {NOW_NS + 3600 * NS_PER_S, NOW_NS, 1},
    .raw = {NOW_NS - 200 * NS_PER_MS, NOW_NS, 1},
    .counter = {4 * NOW_NS, NOW_NS, 0.25},
};

static struct jit_dump_times times_by(struct jit_clock clock)
{
    return (struct jit_dump_times){jit_clock_reading_at(&clock, MADE_NS),
                                   jit_clock_reading_at(&clock, FIRST_NS),
                                   jit_clock_reading_at(&clock, LATEST_NS)};
}

static void assert_inferred(struct jit_dump_times times, const struct jit_landmarks *landmarks)
{
    struct jit_clock clock = jit_clock_infer(&times, landmarks, &CLOCKS);
    assert_true(clock.ns_per_tick > 0);
    assert_in_range(jit_clock_time_of(&clock, times.first), FIRST_NS - NS_PER_MS,
                    FIRST_NS + NS_PER_MS);
}

TEST(each_clock_of_the_machine_is_told_from_the_others)
{
    const struct jit_clock clocks[] = {
        {0, 0, 1},         {0, 0, NS_PER_US}, CLOCKS.wall,   {1700000000000, NOW_NS, NS_PER_MS},
        CLOCKS.since_boot, CLOCKS.raw,        CLOCKS.counter};
    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        assert_inferred(times_by(clocks[i]), &LAUNCHED);
        assert_inferred(times_by(clocks[i]), &ATTACHED);
    }
}

TEST(a_clock_that_starts_with_the_process_is_known_only_if_its_start_was_seen)
{
    const double units_ns[] = {1, NS_PER_US};
    for (size_t i = 0; i < COUNT_OF(units_ns); i++) {
        struct jit_dump_times times = times_by((struct jit_clock){0, MADE_NS, units_ns[i]});
        assert_inferred(times, &LAUNCHED);
        assert_false(jit_clock_infer(&times, &ATTACHED, &CLOCKS).ns_per_tick > 0);
    }
}

TEST(a_header_by_another_clock_and_buffered_records_do_not_mislead)
{
    struct jit_dump_times times = {CLOCKS.wall.reading / NS_PER_US, FIRST_NS, LATEST_NS};
    struct jit_landmarks landmarks = LAUNCHED;
    landmarks.written_ns = LATEST_NS + 2 * NS_PER_S;
    assert_inferred(times, &landmarks);
}

TEST(nor_does_a_mapping_that_was_reported_late)
{
    struct jit_landmarks landmarks = LAUNCHED;
    landmarks.mapped_ns = NOW_NS;
    assert_inferred((struct jit_dump_times){MADE_NS, FIRST_NS, LATEST_NS}, &landmarks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_clock_of_the_machine_is_told_from_the_others),
        cmocka_unit_test(a_clock_that_starts_with_the_process_is_known_only_if_its_start_was_seen),
        cmocka_unit_test(a_header_by_another_clock_and_buffered_records_do_not_mislead),
        cmocka_unit_test(nor_does_a_mapping_that_was_reported_late)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
