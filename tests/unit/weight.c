#include "unit.h"

#include "profile/weight.h"

static weight_t parsed(const char *text)
{
    weight_t weight = 0;
    assert_true(weight_parse(str_from(text), &weight));
    return weight;
}

static void assert_weight(weight_t weight, bool grouped, const char *expected)
{
    SCOPED_BUFFER(out);
    weight_print(&out, weight, grouped);
    assert_str(buffer_str(&out), expected);
}

TEST(what_is_printed_is_what_was_read)
{
    const char *texts[] = {
        "0", "100", "0.125", "0.000000000001", "18446744073709551615", "20000000000000000001.5"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_weight(parsed(texts[i]), false, texts[i]);
    assert_weight(parsed("1234567.50"), true, "1,234,567.5");
}

TEST(exponents_are_read_as_awk_prints_them)
{
    assert_weight(parsed("6.12e+08"), false, "612000000");
    assert_weight(parsed("25E-2"), false, "0.25");
    assert_weight(parsed("1e-400"), false, "0");
}

TEST(fractions_add_exactly)
{
    assert_true(parsed("0.1") + parsed("0.2") == parsed("0.3"));
}

TEST(extra_decimals_are_rounded)
{
    assert_weight(parsed("0.9999999999996"), false, "1");
    assert_weight(parsed("0.33333333333333333333333333333333333333333333"), false,
                  "0.333333333333");
}

TEST(a_huge_value_does_not_wrap_around)
{
    assert_true(parsed("1e400") >= WEIGHT_LIMIT);
    assert_true(parsed("340282366920938463463374607431768211457") >= WEIGHT_LIMIT);
    assert_true(weight_scale(weight_of(UINT64_MAX), 1e30L) == WEIGHT_LIMIT);
}

TEST(other_text_is_not_a_weight)
{
    const char *texts[] = {"", ".", "-1", "1.2.3", "1e", "e5", "0x10", "12ms", "1,000", "nan"};
    weight_t weight;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(weight_parse(str_from(texts[i]), &weight));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_printed_is_what_was_read),
        cmocka_unit_test(exponents_are_read_as_awk_prints_them),
        cmocka_unit_test(fractions_add_exactly),
        cmocka_unit_test(extra_decimals_are_rounded),
        cmocka_unit_test(a_huge_value_does_not_wrap_around),
        cmocka_unit_test(other_text_is_not_a_weight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
