/* The process that is read is this one. The records about it are made up. */
#include "unit.h"

#include "process/kernel_clock.h"
#include "process/titles.h"

#include <unistd.h>

#define OWN_TITLE "titles"

static struct titles *titles;
/* Still in the rings: it comes out when the reader catches up. */
static struct record late;

static struct record record_now(uint32_t type)
{
    return (struct record){.type = type,
                           .misc = PERF_RECORD_MISC_COMM_EXEC,
                           .pid = getpid(),
                           .tid = getpid(),
                           .time_ns = kernel_clock_now_ns()};
}

static uint64_t note_now(uint32_t type)
{
    struct record record = record_now(type);
    titles_note(titles, &record);
    return record.time_ns;
}

static bool catch_up(void *context)
{
    (void)context;
    titles_note(titles, &late);
    late = (struct record){0};
    return true;
}

static void assert_title_at(int32_t pid, uint64_t time_ns, const char *expected)
{
    struct title title = titles_find(titles, pid, time_ns);
    assert_string_equal(title.text, expected);
}

static int set_up(void **state)
{
    (void)state;
    titles = titles_create();
    titles_set_source(titles, catch_up, NULL);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    titles_destroy(titles);
    return 0;
}

TEST(a_reading_holds_from_the_exec_on_and_outlasts_the_process)
{
    uint64_t exec_ns = note_now(PERF_RECORD_COMM);
    assert_title_at(getpid(), exec_ns, OWN_TITLE);
    note_now(PERF_RECORD_EXIT);
    assert_title_at(getpid(), exec_ns, OWN_TITLE);
    assert_title_at(getpid(), exec_ns - 1, "");
}

TEST(one_that_may_be_of_a_later_image_or_process_is_not_used)
{
    const uint32_t types[] = {PERF_RECORD_COMM, PERF_RECORD_FORK};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        uint64_t exec_ns = note_now(PERF_RECORD_COMM);
        usleep(1);
        late = record_now(types[i]);
        uint64_t later_ns = late.time_ns;
        assert_title_at(getpid(), exec_ns, "");
        assert_title_at(getpid(), later_ns, OWN_TITLE);
    }
}

TEST(nor_one_from_long_after_the_exit)
{
    uint64_t exec_ns = note_now(PERF_RECORD_COMM);
    usleep(1);
    late = record_now(PERF_RECORD_EXIT);
    usleep(2000);
    assert_title_at(getpid(), exec_ns, "");
}

TEST(nor_one_from_a_time_whose_records_were_lost)
{
    uint64_t exec_ns = note_now(PERF_RECORD_COMM);
    assert_title_at(getpid(), exec_ns, OWN_TITLE);
    struct time_span loss = {exec_ns + 1, kernel_clock_now_ns()};
    titles_note_loss(titles, loss);
    assert_title_at(getpid(), exec_ns, "");
    assert_title_at(getpid(), loss.start_ns, "");
    assert_title_at(getpid(), loss.end_ns, OWN_TITLE);
}

TEST(a_child_has_its_parent_s_until_it_execs)
{
    assert_title_at(getpid(), kernel_clock_now_ns(), OWN_TITLE);
    struct record child = record_now(PERF_RECORD_FORK);
    child.task.parent_pid = getpid();
    child.pid = child.tid = INT32_MAX;
    titles_note(titles, &child);
    child.type = PERF_RECORD_COMM;
    child.time_ns++;
    titles_note(titles, &child);
    assert_title_at(child.pid, child.time_ns - 1, OWN_TITLE);
    assert_title_at(child.pid, child.time_ns, "");
}

#define WITH_TITLES(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_TITLES(a_reading_holds_from_the_exec_on_and_outlasts_the_process),
        WITH_TITLES(one_that_may_be_of_a_later_image_or_process_is_not_used),
        WITH_TITLES(nor_one_from_long_after_the_exit),
        WITH_TITLES(nor_one_from_a_time_whose_records_were_lost),
        WITH_TITLES(a_child_has_its_parent_s_until_it_execs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
