#include "process/stack_ranges.h"

/* A heap has inaccessible neighbours too, but they are reserves of many megabytes. */
#define LARGEST_GUARD MIB

enum {
    WORDS_BEFORE_PATH = 3 /* the offset, the device and the inode */
};

/* 7f1c2b800000-7f1c2c000000 rw-p 00000000 00:00 0 */
void stack_ranges_parse(stack_ranges *ranges, struct str maps)
{
    struct stack_range below = {0};
    bool below_is_guard = false;
    while (maps.len) {
        struct str line = str_take_until(&maps, '\n');
        struct stack_range range = {0};
        if (!str_take_hex(&line, &range.start) || !str_take(&line, STR("-")) ||
            !str_take_hex(&line, &range.end))
            continue;
        struct str permissions = str_take_word(&line);
        for (int i = 0; i < WORDS_BEFORE_PATH; i++)
            str_take_word(&line);
        range.is_one_stack = below_is_guard && below.end == range.start;
        if (str_equal(str_trim_left(line), STR("[stack]"))) {
            /* It may grow down as far as the mapping below. */
            range.start = below.end;
            range.is_one_stack = true;
        }
        if (str_starts(permissions, STR("rw")))
            array_push(ranges, range);
        below = range;
        below_is_guard =
            str_starts(permissions, STR("---")) && range.end - range.start <= LARGEST_GUARD;
    }
}

static int compare_to_range(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct stack_range *range = item;
    return address < range->start ? -1 : address >= range->end;
}

struct stack_range *stack_ranges_find(const stack_ranges *ranges, uint64_t address)
{
    return ranges->count ? bsearch(&address, ranges->items, ranges->count, sizeof *ranges->items,
                                   compare_to_range)
                         : NULL;
}
