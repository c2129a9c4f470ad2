#include "unit.h"

#include "base/crew.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    SIZE = 5,
    MOST_ITEMS = 700
};

struct tally {
    pthread_t owner;
    unsigned times_done[MOST_ITEMS];
    atomic_bool is_busy[SIZE];
    atomic_uint clashes, calls_by_owner;
};

static void count_items(void *context, unsigned worker, size_t first, size_t end)
{
    struct tally *tally = context;
    tally->clashes += atomic_exchange(&tally->is_busy[worker], true);
    tally->calls_by_owner += pthread_equal(pthread_self(), tally->owner) != 0;
    while (first < end)
        tally->times_done[first++]++;
    tally->is_busy[worker] = false;
}

/* Returns how many calls the owner made itself. */
static unsigned run_checked(struct crew *crew, size_t count, size_t step)
{
    struct tally tally = {pthread_self()};
    crew_run(crew, &(struct crew_job){count_items, &tally, count, step});
    for (size_t i = 0; i < MOST_ITEMS; i++)
        assert_int_equal(tally.times_done[i], i < count);
    assert_int_equal(tally.clashes, 0);
    return tally.calls_by_owner;
}

TEST(each_item_is_done_once_before_the_owner_goes_on)
{
    struct crew *crew = crew_create(SIZE, "test");
    for (size_t count = 0; count <= MOST_ITEMS; count++)
        run_checked(crew, count, 1 + count % 9);
    crew_destroy(crew);
}

TEST(the_owner_works_only_on_a_small_job_or_without_a_crew)
{
    struct crew *crew = crew_create(SIZE, "test");
    assert_int_equal(run_checked(crew, 15, 8), 1);
    assert_int_equal(run_checked(crew, 16, 8), 0);
    crew_destroy(crew);
    assert_null(crew_create(1, "test"));
    assert_int_equal(run_checked(NULL, MOST_ITEMS, 8), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_item_is_done_once_before_the_owner_goes_on),
        cmocka_unit_test(the_owner_works_only_on_a_small_job_or_without_a_crew),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
