#include "unit.h"

#include "process/address_space.h"

enum {
    ADDRESSES = 64
};

/* 0 where nothing is mapped. */
static uint64_t file_offset_at(struct space *space, uint64_t address)
{
    const struct mapping *mapping = space_find(space, address);
    return mapping ? mapping->file_offset + address - mapping->start : 0;
}

TEST(a_mapping_displaces_exactly_what_it_overlaps)
{
    for (uint64_t round = 0, seed = 1; round < 200; round++) {
        struct space space = {0};
        uint64_t expected[ADDRESSES] = {0};
        for (uint64_t step = 1; step <= 30; step++) {
            struct mapping mapping = {.start = random_below(&seed, ADDRESSES),
                                      .file_offset = step * 1000};
            mapping.end = mapping.start + random_below(&seed, ADDRESSES - mapping.start + 1);
            space_map(&space, mapping);
            for (uint64_t at = mapping.start; at < mapping.end; at++)
                expected[at] = mapping.file_offset + at - mapping.start;
            for (uint64_t at = 0; at < ADDRESSES; at++)
                assert_int_equal(file_offset_at(&space, at), expected[at]);
        }
        space_deinit(&space);
    }
}

TEST(a_copy_replaces_what_was_there_and_then_goes_its_own_way)
{
    struct space parent = {0};
    struct space child = {0};
    space_map(&parent, (struct mapping){.start = 10, .end = 20, .file_offset = 100});
    space_map(&child, (struct mapping){.start = 30, .end = 40, .file_offset = 300});
    space_copy(&child, &parent);
    space_map(&parent, (struct mapping){.start = 10, .end = 20, .file_offset = 200});
    assert_int_equal(file_offset_at(&child, 15), 105);
    assert_null(space_find(&child, 35));
    space_deinit(&parent);
    space_deinit(&child);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mapping_displaces_exactly_what_it_overlaps),
        cmocka_unit_test(a_copy_replaces_what_was_there_and_then_goes_its_own_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
