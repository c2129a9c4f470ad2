#include "base/ranges.h"

bool ranges_parse(ranges *set, struct str list)
{
    do {
        struct str item = str_trim(str_take_until(&list, ','));
        struct number_range range;
        if (!str_take_decimal(&item, &range.first))
            return false;
        range.last = range.first;
        if ((str_take(&item, STR("-")) && !str_take_decimal(&item, &range.last)) || item.len ||
            range.last < range.first)
            return false;
        array_push(set, range);
    } while (list.len);
    return true;
}

bool ranges_contain(const ranges *set, uint64_t number)
{
    array_each (range, set)
        if (number >= range->first && number <= range->last)
            return true;
    return false;
}
