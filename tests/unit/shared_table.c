#include "unit.h"

#include "base/shared_table.h"

enum {
    THREADS = 4,
    KEYS = 20000
};

struct race {
    struct shared_table table;
    uint64_t squares[THREADS][KEYS]; /* each is written just before it is put */
    atomic_uint started, wrong;
};

static void *put_what_is_lacking(void *context)
{
    struct race *race = context;
    uint64_t *own = race->squares[race->started++];
    for (uint64_t key = 0; key < KEYS; key++) {
        if (!shared_table_get(&race->table, key).pointer) {
            own[key] = key * key;
            shared_table_put(&race->table, key, TABLE_POINTER(&own[key]));
        }
        const uint64_t *earlier = shared_table_get(&race->table, key / 2).pointer;
        race->wrong += !earlier || *earlier != key / 2 * (key / 2);
    }
    return NULL;
}

TEST(readers_find_all_that_was_put_while_it_grows)
{
    struct race *race = memory_new(struct race);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, put_what_is_lacking, race), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(race->wrong, 0);
    assert_int_equal(shared_table_settle(&race->table)->count, KEYS);
    shared_table_deinit(&race->table);
    free(race);
}

TEST(a_put_replaces_the_value_at_any_size)
{
    struct shared_table table = {0};
    assert_int_equal(shared_table_settle(&table)->count, 0);
    for (uint64_t key = 0; key < 100; key++) {
        assert_int_equal(shared_table_get(&table, key).number, 0);
        shared_table_put(&table, key, TABLE_NUMBER(1));
        shared_table_put(&table, key, TABLE_NUMBER(key + 2));
        assert_int_equal(shared_table_get(&table, key).number, key + 2);
        assert_int_equal(shared_table_settle(&table)->count, key + 1);
    }
    shared_table_deinit(&table);
    assert_int_equal(shared_table_get(&table, 1).number, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(readers_find_all_that_was_put_while_it_grows),
        cmocka_unit_test(a_put_replaces_the_value_at_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
