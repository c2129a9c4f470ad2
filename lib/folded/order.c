/*
 * Comparing two stacks misses the cache four times, so many stacks are sorted by keys instead. A
 * stack's text is a row of words, each a name with the ";" or the end that follows it. No word
 * starts another unless it is last, so words compare by rank, and a key is several ranks.
 */
#include "folded/order.h"

#include "base/scan.h"

#include <sys/param.h>

#define FEWEST_FOR_KEYS 256

struct keyed {
    uint64_t key;
    uint32_t id;
};

/* Stacks that have their first `shared` words in common. */
struct group {
    uint32_t first, count;
    size_t shared;
};

struct sorter {
    const struct stacks *stacks;
    uint32_t *ids;
    uint32_t *rank_of_word; /* from 1 */
    unsigned rank_bits;
    ARRAY(struct keyed) keyed;
    ARRAY(struct group) groups;
};

static uint32_t word_at(struct stored_stack stack, size_t frame)
{
    return 2 * stored_stack_name(stack, frame) + (frame + 1 < stack.depth);
}

/* -1 past its end. */
static int byte_of_word(uint32_t word, struct str name, size_t at)
{
    if (at < name.len)
        return (unsigned char)name.ptr[at];
    return word % 2 ? ';' : -1;
}

static int compare_words(const void *left, const void *right, void *context)
{
    const struct stacks *stacks = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    struct str name_a = interner_text(&stacks->names, a / 2);
    struct str name_b = interner_text(&stacks->names, b / 2);
    size_t at = scan_common_prefix(name_a, name_b);
    return byte_of_word(a, name_a, at) - byte_of_word(b, name_b, at);
}

static size_t count_shared_frames(struct stored_stack a, struct stored_stack b)
{
    size_t depth = MIN(a.depth, b.depth);
    if (a.width == b.width)
        return scan_common_prefix((struct str){a.ids, depth * a.width},
                                  (struct str){b.ids, depth * b.width}) /
               a.width;
    size_t frame = 0;
    while (frame < depth && stored_stack_name(a, frame) == stored_stack_name(b, frame))
        frame++;
    return frame;
}

static int compare_stacks(const void *left, const void *right, void *context)
{
    const struct stacks *stacks = context;
    struct stored_stack a = stacks_get_stored(stacks, *(const uint32_t *)left);
    struct stored_stack b = stacks_get_stored(stacks, *(const uint32_t *)right);
    size_t frame = count_shared_frames(a, b);
    if (frame == a.depth || frame == b.depth)
        return THREE_WAY(a.depth, b.depth);
    return compare_words(&(uint32_t){word_at(a, frame)}, &(uint32_t){word_at(b, frame)}, context);
}

static uint32_t *count_up_to(uint32_t count)
{
    uint32_t *numbers = memory_resize(NULL, count, sizeof *numbers);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = i;
    return numbers;
}

static void rank_words(struct sorter *sorter)
{
    uint32_t count = 2 * interner_count(&sorter->stacks->names);
    uint32_t *words = count_up_to(count);
    qsort_r(words, count, sizeof *words, compare_words, (void *)sorter->stacks);
    sorter->rank_of_word = memory_resize(NULL, count, sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++)
        sorter->rank_of_word[words[i]] = i + 1;
    sorter->rank_bits = 32 - (unsigned)__builtin_clz(count | 1);
    free(words);
}

/* Sorts a group by its next few words, and leaves those that tie as groups of their own. */
static void split_group(struct sorter *sorter, struct group group)
{
    uint32_t *ids = sorter->ids + group.first;
    size_t end = group.shared + 64 / sorter->rank_bits;
    sorter->keyed.count = 0;
    for (uint32_t i = 0; i < group.count; i++) {
        stacks_prefetch(sorter->stacks, ids + i, group.count - i);
        struct stored_stack stack = stacks_get_stored(sorter->stacks, ids[i]);
        uint64_t key = 0;
        for (size_t frame = group.shared; frame < end; frame++)
            key = key << sorter->rank_bits |
                  (frame < stack.depth ? sorter->rank_of_word[word_at(stack, frame)] : 0);
        array_push(&sorter->keyed, (struct keyed){key, ids[i]});
    }
    array_sort(&sorter->keyed, array_compare_keys);

    const struct keyed *keyed = sorter->keyed.items;
    for (uint32_t first = 0, i = 0; i < group.count; i++) {
        ids[i] = keyed[i].id;
        if (i + 1 < group.count && keyed[i + 1].key == keyed[i].key)
            continue;
        if (i > first)
            array_push(&sorter->groups, (struct group){group.first + first, i + 1 - first, end});
        first = i + 1;
    }
}

uint32_t *folded_order(const struct stacks *stacks)
{
    uint32_t count = stacks_count(stacks);
    struct sorter sorter = {stacks, count_up_to(count)};
    if (count >= FEWEST_FOR_KEYS)
        rank_words(&sorter);
    array_push(&sorter.groups, (struct group){0, count});
    while (sorter.groups.count) {
        struct group group = sorter.groups.items[--sorter.groups.count];
        if (sorter.rank_of_word && group.count >= FEWEST_FOR_KEYS)
            split_group(&sorter, group);
        else
            qsort_r(sorter.ids + group.first, group.count, sizeof(uint32_t), compare_stacks,
                    (void *)stacks);
    }
    free(sorter.rank_of_word);
    array_deinit(&sorter.keyed);
    array_deinit(&sorter.groups);
    return sorter.ids;
}
