#include "unit.h"

#include "process/address_space.h"

enum {
    ADDRESSES = 64,
    COPIES = 4
};

/* A space, and what it should hold: the file offset at each address, or 0. */
struct checked {
    struct address_space space;
    uint64_t offsets[ADDRESSES];
};

static void assert_is_right(struct checked *checked)
{
    size_t count = 0;
    for (uint64_t at = 0; at < ADDRESSES; at++) {
        const struct mapping *mapping = address_space_find(&checked->space, at);
        assert_int_equal(mapping ? mapping->file_offset + at - mapping->start : 0,
                         checked->offsets[at]);
        count += mapping && mapping->start == at;
    }
    assert_int_equal(checked->space.count, count);
}

static void change_at_random(struct checked *checked, struct object *object, uint64_t step,
                             uint64_t *seed)
{
    uint64_t start = random_below(seed, ADDRESSES);
    uint64_t end = start + random_below(seed, 1 + random_below(seed, ADDRESSES - start + 1));
    bool maps = random_below(seed, 4);
    if (maps)
        address_space_map(&checked->space, (struct mapping){start, end, step * 1000, object});
    else
        address_space_unmap(&checked->space, start, end);
    for (uint64_t at = start; at < end; at++)
        checked->offsets[at] = maps ? step * 1000 + at - start : 0;
}

TEST(a_change_touches_exactly_its_range_and_no_copy)
{
    struct object *object = object_create(OBJECT_FILE, STR("/bin/oven"));
    for (uint64_t round = 0, seed = 1; round < 100; round++) {
        struct checked copies[COPIES] = {0};
        for (uint64_t step = 1; step <= 100; step++) {
            struct checked *one = &copies[random_below(&seed, COPIES)];
            const struct checked *other = &copies[random_below(&seed, COPIES)];
            if (random_below(&seed, 8)) {
                change_at_random(one, object, step, &seed);
            } else {
                address_space_share(&one->space, &other->space);
                memmove(one->offsets, other->offsets, sizeof one->offsets);
            }
            for (size_t i = 0; i < COPIES; i++)
                assert_is_right(&copies[i]);
        }
        for (size_t i = 0; i < COPIES; i++)
            address_space_deinit(&copies[i].space);
        assert_int_equal(object->references, 1);
    }
    object_release(object);
}

/* Each node holds the object, so its references count the nodes. */
TEST(copies_that_change_a_little_share_the_rest)
{
    const size_t mappings = 50000;
    struct object *object = object_create(OBJECT_FILE, STR("/bin/oven"));
    struct address_space parent = {0};
    struct address_space children[1000] = {0};
    for (uint64_t i = mappings; i > 0; i--)
        address_space_map(&parent, (struct mapping){4 * i, 4 * i + 1, 0, object});
    for (uint64_t i = 0; i < COUNT_OF(children); i++) {
        address_space_share(&children[i], &parent);
        address_space_map(&parent, (struct mapping){200 * i + 2, 200 * i + 3, 0, object});
    }
    assert_in_range(object->references, mappings, mappings + 100 * COUNT_OF(children));
    for (size_t i = 0; i < COUNT_OF(children); i++) {
        assert_int_equal(children[i].count, mappings + i);
        address_space_deinit(&children[i]);
    }
    address_space_deinit(&parent);
    object_release(object);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_touches_exactly_its_range_and_no_copy),
        cmocka_unit_test(copies_that_change_a_little_share_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
