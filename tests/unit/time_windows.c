#include "unit.h"

#include "samples/time_windows.h"

#define MINUTE (60 * NS_PER_S)
#define FIRST (1000 * NS_PER_S)
#define CENTRAL_EUROPE "CET-1CEST,M3.5.0,M10.5.0/3"

static uint64_t wall_ns_of(const char *text)
{
    struct date date;
    wall_times moments = {0};
    assert_true(date_parse(str_from(text), &date));
    date_find(&date, 0, 0, &moments);
    assert_int_equal(moments.count, 1);
    uint64_t wall_ns = moments.items[0];
    array_deinit(&moments);
    return wall_ns;
}

/*
 * Of a recording with a sample each minute, the runs of minutes that are selected, as "3-5 9-9". Or
 * the error.
 */
static void assert_selects(const char *began, uint64_t minutes, const char *text,
                           const char *expected)
{
    struct time_windows windows = {.base.clock = {FIRST, wall_ns_of(began)}};
    struct extent extent = {0};
    struct error error;
    SCOPED_BUFFER(runs);
    extent_add(&extent, &windows.base, FIRST);
    extent_add(&extent, &windows.base, FIRST + minutes * MINUTE);
    assert_true(time_windows_parse(&windows, str_from(text)));
    bool ok = !time_windows_need_extent(&windows) || time_windows_settle(&windows, &extent, &error);
    bool was_selected = false;
    for (uint64_t i = 0; ok && i <= minutes + 1; i++) {
        bool selected = false;
        ok = i > minutes || time_windows_test(&windows, FIRST + i * MINUTE, &selected, &error);
        if (selected && !was_selected)
            buffer_printf(&runs, "%s%d", runs.len ? " " : "", (int)i);
        if (!selected && was_selected)
            buffer_printf(&runs, "-%d", (int)i - 1);
        was_selected = selected;
    }
    if (ok)
        assert_string_equal(buffer_cstr(&runs), expected);
    else
        assert_true(*expected && strstr(error.message, expected));
    time_windows_deinit(&windows);
}

TEST(dates_are_read_and_written)
{
    SCOPED_BUFFER(text);
    assert_int_equal(wall_ns_of("2026-03-01T13:30:05.25Z"), 1772371805250000000);
    assert_int_equal(wall_ns_of("2026-03-01T19:00:05+05:30"), 1772371805 * NS_PER_S);
    assert_int_equal(wall_ns_of("2026-03-01T5:30:05-0800"), 1772371805 * NS_PER_S);
    date_print_utc(&text, 1772371805250000000);
    assert_string_equal(buffer_cstr(&text), "2026-03-01T13:30:05.250000000Z");
}

TEST(seconds_offsets_and_slices)
{
    const char *cases[][2] = {
        {"1060,1120 6940,", "1-2 99-100"},
        {",", "0-100"},
        {"+2m,+180", "2-3"},
        {",+0.5h", "0-30"},
        {"-5m,", "95-100"},
        {"-100h,-60000ms", "0-99"},
        {"+1h,-30m", "60-70"},
        {"+2h,", ""},
        {"10%", "0-9"},
        {"10%/2,10%/10", "10-19 90-100"},
        {"0%-10%,30%-40.5%", "0-9 30-40"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_selects("2026-03-01T12:00Z", 100, cases[i][0], cases[i][1]);
}

TEST(a_time_of_day_finds_its_day)
{
    setenv("TZ", CENTRAL_EUROPE, true);
    assert_selects("2026-03-01T14:02", 10, "14:00,14:05", "0-3");
    assert_selects("2026-03-01T14:02", 10, "13:00Z,13:05Z", "0-3");
    assert_selects("2026-03-01T14:02", 10, "14:00,", "0-10");
    assert_selects("2026-03-01T14:02", 10, ",14:20", "0-10");
    assert_selects("2026-03-01T14:02", 10, "15:00,15:05", "");
    assert_selects("2026-03-01T23:50", 30, "00:05,", "15-30");
    assert_selects("2026-03-01T23:50", 30, "23:55,00:05", "5-15");
    assert_selects("2026-03-01T23:50", 30, "2026-03-01T23:55,00:05", "5-15");
    assert_selects("2026-03-01T23:50", 30, "23:55,2026-03-02T00:05", "5-15");
    assert_selects("2026-03-01T01:00", 1320, "22:00,", "1260-1320");
    assert_selects("2026-03-01T14:02", 10, "2026-03-01T14:05,2026-03-01T14:04", "ends before");
}

TEST(a_time_that_comes_twice_or_never_is_refused)
{
    setenv("TZ", CENTRAL_EUROPE, true);
    assert_selects("2026-03-01T14:00", 2000, "15:00,15:01",
                   "2026-03-01T15:00:00+01:00 or 2026-03-02T15:00:00+01:00");
    assert_selects("2026-03-01T14:00", 2000, "2026-03-02T15:00:00+01:00,15:01", "1500-1501");
    assert_selects("2026-10-25T01:00", 240, "02:30,02:31",
                   "2026-10-25T02:30:00+02:00 or 2026-10-25T02:30:00+01:00");
    assert_selects("2026-10-25T01:00", 240, "2026-10-25T02:30,02:31", "more than once");
    assert_selects("2026-10-25T01:00", 240, "2026-10-25T02:30:00+01:00,02:31", "150-151");
    assert_selects("2026-10-25T02:20+01:00", 20, "02:30,02:31", "10-11");
    assert_selects("2026-03-29T01:00", 120, "2026-03-29T02:30,", "summer time");
    assert_selects("2026-03-29T01:00", 120, "01:59,03:00", "59-60");
}

TEST(other_forms_are_refused)
{
    const char *texts[] = {"",           "5",
                           "5,4",        "1,2,3",
                           "-5m",        "-1m,-5m",
                           "+5,+4",      "+5w,",
                           "5m,",        "+,",
                           "@,",         "14:30,+5m",
                           "24:00,",     "14:3,",
                           "14:30:60,",  "1:00x,",
                           "0%",         "14:30:011,",
                           "10%,20%",    "10%/0",
                           "10%/11",     "101%",
                           "9%-8%",      "10%-20",
                           "10%/2x",     "2026-02-30T10:00,",
                           "2026-03-01,"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct time_windows windows = {0};
        if (time_windows_parse(&windows, str_from(texts[i])))
            fail_test("took '%s'", texts[i]);
        time_windows_deinit(&windows);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dates_are_read_and_written),
        cmocka_unit_test(seconds_offsets_and_slices),
        cmocka_unit_test(a_time_of_day_finds_its_day),
        cmocka_unit_test(a_time_that_comes_twice_or_never_is_refused),
        cmocka_unit_test(other_forms_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
