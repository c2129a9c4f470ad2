/* What needs hardware counters to happen, on made-up readings. */
#include "unit.h"

#include "pmu/counters.h"
#include "report/counts.h"

#include <unistd.h>

/* A descriptor that gives `raw` once, or with NULL nothing. */
static void add_descriptor(struct counters *counters, const struct raw_reading *raw,
                           bool takes_turns)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    if (raw)
        assert_int_equal(write(ends[1], raw, sizeof *raw), sizeof *raw);
    close(ends[1]);
    array_push(&counters->descriptors.all,
               (struct descriptor){ends[0], -1, counters->events->events.items[0], takes_turns});
    array_push(&counters->last, (struct raw_reading){0});
}

static struct reading read_pair(const struct raw_reading *first, const struct raw_reading *second,
                                bool takes_turns)
{
    struct event_list events = {0};
    event_list_add(&events, &(struct perf_event_attr){0}, STR("cycles"));
    struct counters counters = {.events = &events, .can_scale = true};
    add_descriptor(&counters, first, false);
    add_descriptor(&counters, second, takes_turns);
    struct reading reading;
    counters_read(&counters, &reading);
    counters_close(&counters);
    event_list_deinit(&events);
    return reading;
}

TEST(a_shared_counter_is_scaled_up)
{
    struct reading sum =
        read_pair(&(struct raw_reading){300, 100, 50}, &(struct raw_reading){0, 100, 0}, false);
    assert_int_equal(sum.value, 1200);
    assert_int_equal(sum.enabled_ns, 200);
    assert_int_equal(sum.running_ns, 50);
}

TEST(the_core_types_of_a_hybrid_cpu_are_added)
{
    struct reading sum =
        read_pair(&(struct raw_reading){900, 100, 70}, &(struct raw_reading){100, 100, 30}, true);
    assert_int_equal(sum.value, 1000);
    assert_int_equal(sum.enabled_ns, sum.running_ns);
}

TEST(a_counter_with_nothing_to_read_never_ran)
{
    struct reading sum = read_pair(NULL, NULL, false);
    assert_true(sum.enabled_ns > 0 && sum.running_ns == 0);
}

static void add_count(struct counts *counts, const char *event, double value, double running_ns)
{
    array_push(&counts->all, (struct count){event,
                                            strstr(event, "clock") ? "msec" : "",
                                            false,
                                            {1, value, 0},
                                            {1, 1000, 0},
                                            {1, running_ns, 0}});
}

TEST(figures_are_derived_from_the_counts_that_go_together)
{
    struct counts counts = {.target = "app", .elapsed_ns = {1, 1e9, 0}};
    add_count(&counts, "task-clock", 500, 1000);
    add_count(&counts, "cycles:u", 1e9, 1000);
    add_count(&counts, "cycles:k", 5e8, 1000);
    add_count(&counts, "instructions:u", 2.5e9, 250);
    add_count(&counts, "branches", 4e8, 1000);
    add_count(&counts, "branch-misses", 1e7, 1000);
    add_count(&counts, "cache-misses", 0, 0);

    SCOPED_BUFFER(text);
    counts_print_summary(&text, &counts, &(struct counts_style){.separator = ","});
    assert_string_equal(buffer_cstr(&text),
                        "500.00,msec,task-clock,1000,100.00,0.500,CPUs utilized\n"
                        "1000000000,,cycles:u,1000,100.00,2.000,GHz\n"
                        "500000000,,cycles:k,1000,100.00,1.000,GHz\n"
                        "2500000000,,instructions:u,250,25.00,2.500,insn per cycle\n"
                        "400000000,,branches,1000,100.00,800.000,M/sec\n"
                        "10000000,,branch-misses,1000,100.00,2.500,of all branches\n"
                        "<not counted>,,cache-misses,0,0.00,,\n");
    counts_print_summary(&text, &counts, &(struct counts_style){0});
    assert_non_null(strstr(buffer_cstr(&text), " 2,500,000,000      instructions:u "));
    assert_non_null(strstr(buffer_cstr(&text), " 2.500 insn per cycle           (25.00%)\n"));
    array_deinit(&counts.all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shared_counter_is_scaled_up),
        cmocka_unit_test(the_core_types_of_a_hybrid_cpu_are_added),
        cmocka_unit_test(a_counter_with_nothing_to_read_never_ran),
        cmocka_unit_test(figures_are_derived_from_the_counts_that_go_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
