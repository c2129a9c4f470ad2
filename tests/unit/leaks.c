#include "unit.h"

#include "resolve/leaks.h"

#include <sys/param.h>

TEST(memory_follows_the_blocks_that_are_held_and_not_those_that_were)
{
    enum {
        ALL = 100000,
        HELD = 100
    };
    _Atomic uint64_t *claims = memory_zeroed(ALL, sizeof *claims);
    struct leaks leaks = {0};
    size_t most_blocks = 0, most_origins = 0;
    for (size_t i = 0; i < ALL; i++) {
        struct location caller = {.address = i / 2};
        struct chain chain = {{&caller, 1, 1}};
        claims[i] = 2 * i + 2;
        if (i >= HELD)
            claims[i - HELD] = 0;
        leaks_add(&leaks, &(struct record){.pid = 7, .sample.claim = {&claims[i], claims[i]}},
                  "app", &chain);
        most_blocks = MAX(most_blocks, leaks.count);
        most_origins = MAX(most_origins, leaks.origins.count);
    }
    assert_in_range(most_blocks, HELD, ALL / 50);
    assert_in_range(most_origins, HELD / 2, most_blocks / 2 + 1);
    leaks_deinit(&leaks);
    free((void *)claims);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_follows_the_blocks_that_are_held_and_not_those_that_were),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
