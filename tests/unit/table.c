#include "unit.h"

#include "base/table.h"

TEST(an_empty_table_has_nothing_to_get_or_remove)
{
    struct table table = {0};
    table_remove(&table, 7);
    assert_int_equal(table_get(&table, 7).number, 0);
    assert_int_equal(table.count, 0);
}

TEST(add_keeps_every_value_of_a_key_through_growth)
{
    enum {
        VALUES = 1000,
        KEY = 42
    };
    struct table table = {0};
    for (uint64_t value = 1; value <= VALUES; value++)
        table_add(&table, KEY, TABLE_NUMBER(value));

    uint64_t sum = 0;
    struct table_probe probe = table_probe(&table, KEY);
    for (const struct table_slot *slot; (slot = table_probe_next(&probe));)
        sum += slot->value.number;
    assert_int_equal(sum, VALUES * (VALUES + 1) / 2);
    table_deinit(&table);
}

/* Few keys keep the table small, so that runs of slots wrap around its end. */
static void compare_with_array(uint64_t seed, size_t key_count)
{
    uint64_t *keys = memory_zeroed(key_count, sizeof *keys);
    uint64_t *values = memory_zeroed(key_count, sizeof *values);
    for (size_t i = 1; i < key_count; i++)
        keys[i] = random_below(&seed, UINT64_MAX);

    struct table table = {0};
    for (uint64_t step = 1; step < 2000; step++) {
        size_t chosen = random_below(&seed, key_count);
        values[chosen] = random_below(&seed, 3) ? step : 0;
        if (values[chosen])
            table_put(&table, keys[chosen], TABLE_NUMBER(step));
        else
            table_remove(&table, keys[chosen]);

        size_t present = 0;
        for (size_t i = 0; i < key_count; i++) {
            assert_int_equal(table_get(&table, keys[i]).number, values[i]);
            present += values[i] != 0;
        }
        assert_int_equal(table.count, present);
        table_each (slot, &table)
            present--;
        assert_int_equal(present, 0);
    }
    table_deinit(&table);
    free(keys);
    free(values);
}

TEST(random_puts_and_removals_agree_with_an_array)
{
    for (uint64_t seed = 1; seed <= 50; seed++)
        compare_with_array(seed, seed * 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_table_has_nothing_to_get_or_remove),
        cmocka_unit_test(add_keeps_every_value_of_a_key_through_growth),
        cmocka_unit_test(random_puts_and_removals_agree_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
