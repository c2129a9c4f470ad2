#include "unit.h"

#include "folded/heading.h"

static bool are_alike(struct str first, struct str second)
{
    struct measure a;
    struct measure b;
    struct error error;
    assert_true(heading_parse(first, &a));
    assert_int_equal(heading_parse(second, &b), second.len > 0);
    bool alike = measure_check_alike(&a, &b, "second", &error);
    measure_deinit(&a);
    measure_deinit(&b);
    return alike;
}

static void assert_merge(struct str first, struct str second, const char *expected)
{
    struct measure a;
    struct measure b;
    SCOPED_BUFFER(line);
    assert_true(heading_parse(first, &a) && heading_parse(second, &b));
    measure_merge(&a, &b);
    heading_print(&line, &a);
    assert_str(buffer_str(&line), expected);
    measure_deinit(&a);
    measure_deinit(&b);
}

TEST(a_command_with_quotes_survives_printing_and_parsing)
{
    const char *command = "sh -c \"echo \\\" unit=\"x\" 20";
    struct measure measure;
    SCOPED_BUFFER(line);
    measure_init(&measure, command, "cpu-clock", "ns", 1003009);
    heading_print(&line, &measure);
    measure_deinit(&measure);

    assert_true(heading_parse(str_head(buffer_str(&line), line.len - 1), &measure));
    assert_string_equal(measure.command, command);
    assert_string_equal(measure.event, "cpu-clock");
    assert_true(measure_is_time(&measure) && measure.period == 1003009);
    measure_deinit(&measure);
}

TEST(it_is_one_line_that_does_not_end_in_a_number)
{
    struct measure measure;
    SCOPED_BUFFER(line);
    measure_init(&measure, "a\nb 1", NULL, "ns", 5);
    heading_print(&line, &measure);
    assert_ptr_equal(str_find_char(buffer_str(&line), '\n'), line.bytes + line.len - 1);
    assert_false(char_is_digit(line.bytes[line.len - 2]));
    measure_deinit(&measure);
}

TEST(other_comments_are_not_headings)
{
    struct measure measure;
    assert_false(heading_parse(STR("# unit=\"ns\""), &measure));
    assert_false(heading_parse(STR("# pflame event=\"cycles\""), &measure));
    assert_false(heading_parse(STR("# pflame unit=\"ns"), &measure));
    assert_false(measure_is_known(&measure));
}

TEST(events_and_units_must_agree_but_modifiers_need_not)
{
    struct str clock = STR("# pflame event=\"cpu-clock\" unit=\"ns\"");
    assert_true(are_alike(clock, STR("# pflame event=\"cpu-clock:u\" unit=\"ns\"")));
    assert_true(are_alike(clock, STR("")));
    assert_false(are_alike(clock, STR("# pflame event=\"off-cpu\" unit=\"ns\"")));
    assert_false(are_alike(clock, STR("# pflame event=\"cpu-clock\" unit=\"samples\"")));
}

TEST(a_merge_keeps_what_is_true_of_both_in_either_order)
{
    struct str a = STR("# pflame command=\"a\" event=\"cpu-clock:u\" period=\"2000\" unit=\"ns\"");
    struct str b = STR("# pflame command=\"b\" event=\"cpu-clock\" period=\"5000\" unit=\"ns\"");
    const char *merged = "# pflame event=\"cpu-clock\" period=\"5000\" unit=\"ns\"\n";
    assert_merge(a, b, merged);
    assert_merge(b, a, merged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_command_with_quotes_survives_printing_and_parsing),
        cmocka_unit_test(it_is_one_line_that_does_not_end_in_a_number),
        cmocka_unit_test(other_comments_are_not_headings),
        cmocka_unit_test(events_and_units_must_agree_but_modifiers_need_not),
        cmocka_unit_test(a_merge_keeps_what_is_true_of_both_in_either_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
