#include "unit.h"

#include "gate/noise.h"

static void assert_near(double value, double expected)
{
    if (fabs(value / expected - 1) > 0.002)
        fail_test("%f is not %f\n", value, expected);
}

TEST(quantiles_are_those_of_the_tables)
{
    assert_near(noise_student_quantile(0.01, 1), 31.821);
    assert_near(noise_student_quantile(0.01, 2), 6.965);
    assert_near(noise_student_quantile(0.025, 4), 2.776);
    assert_near(noise_student_quantile(0.0005, 8), 5.041);
    assert_near(noise_student_quantile(0.001, 120), 3.160);
}

/* Nearly normal, around 1000 with a deviation of 100. */
static double random_run(uint64_t *seed)
{
    double sum = 400;
    for (int i = 0; i < 12; i++)
        sum += (double)random_below(seed, 101);
    return sum;
}

static int count_false_alarms(int old_runs, int new_runs, int trials, double chance)
{
    const double periods[SIDES] = {0};
    uint64_t seed = 1;
    int alarms = 0;
    for (int trial = 0; trial < trials; trial++) {
        struct run_weights weights = {0};
        for (int run = 0; run < old_runs + new_runs; run++)
            series_add(&weights.of[run < old_runs ? SIDE_OLD : SIDE_NEW], random_run(&seed));
        alarms += run_weights_gain(&weights) > noise_level(noise_of(&weights, periods, chance));
    }
    return alarms;
}

TEST(chance_exceeds_the_noise_as_often_as_was_asked)
{
    assert_in_range(count_false_alarms(5, 5, 1500, 0.05), 50, 100);
    assert_in_range(count_false_alarms(3, 8, 1500, 0.05), 50, 100);
    assert_in_range(count_false_alarms(4, 1, 1500, 0.05), 50, 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_are_those_of_the_tables),
        cmocka_unit_test(chance_exceeds_the_noise_as_often_as_was_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
