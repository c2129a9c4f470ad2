#include "unit.h"

TEST(take_and_drop_shorten_only_when_they_match)
{
    struct str text = STR("knead+0x1c");
    assert_false(str_take(&text, STR("knead+0x1c0")));
    assert_false(str_drop(&text, STR("0x")));
    assert_str(text, "knead+0x1c");
    assert_true(str_take(&text, STR("kn")) && str_drop(&text, STR("1c")));
    assert_str(text, "ead+0x");
}

TEST(words_come_off_either_end)
{
    struct str text = STR(" \tone two  three\r");
    assert_str(str_take_word(&text), "one");
    assert_str(str_drop_word(&text), "three");
    assert_str(str_drop_word(&text), "two");
    assert_str(str_take_word(&text), "");
}

TEST(take_until_gives_empty_fields_and_the_last)
{
    struct str text = STR("a;;b");
    assert_str(str_take_until(&text, ';'), "a");
    assert_str(str_take_until(&text, ';'), "");
    assert_str(str_take_until(&text, ';'), "b");
    assert_int_equal(text.len, 0);
}

TEST(a_zeroed_str_is_empty)
{
    struct str none = {0};
    assert_true(str_equal(none, STR("")));
    assert_int_equal(str_compare(none, STR("")), 0);
    assert_null(str_find(none, STR("a")));
    assert_str(str_basename(none), "");
}

TEST(order_is_that_of_unsigned_bytes)
{
    assert_true(str_compare(STR("a"), STR("ab")) < 0);
    assert_true(str_compare(STR("\xc3"), STR("z")) > 0);
    assert_true(str_compare(STR("a\0b"), STR("a\0c")) < 0);
}

TEST(numbers_stop_at_64_bits)
{
    uint64_t value;
    assert_true(str_to_decimal(STR("18446744073709551615"), &value));
    assert_int_equal(value, UINT64_MAX);
    assert_false(str_to_decimal(STR("18446744073709551616"), &value));
    assert_false(str_to_decimal(STR("12x"), &value));
    assert_false(str_to_decimal(STR(""), &value));

    struct str text = STR("ffffffffffffffff knead");
    assert_true(str_take_hex(&text, &value));
    assert_int_equal(value, UINT64_MAX);
    assert_str(text, " knead");
    text = STR("10000000000000000");
    assert_false(str_take_hex(&text, &value));
    assert_str(text, "10000000000000000");
}

TEST(seconds_are_exact_to_the_nanosecond)
{
    uint64_t time_ns;
    assert_true(str_take_seconds(&STR("12.5"), &time_ns));
    assert_int_equal(time_ns, 12500000000);
    assert_true(str_take_seconds(&STR("1700000000.000000001"), &time_ns));
    assert_int_equal(time_ns, 1700000000000000001);
    assert_false(str_take_seconds(&STR("18446744074"), &time_ns));
    assert_false(str_take_seconds(&STR("18446744073.999999999"), &time_ns));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(take_and_drop_shorten_only_when_they_match),
        cmocka_unit_test(words_come_off_either_end),
        cmocka_unit_test(take_until_gives_empty_fields_and_the_last),
        cmocka_unit_test(a_zeroed_str_is_empty),
        cmocka_unit_test(order_is_that_of_unsigned_bytes),
        cmocka_unit_test(numbers_stop_at_64_bits),
        cmocka_unit_test(seconds_are_exact_to_the_nanosecond),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
