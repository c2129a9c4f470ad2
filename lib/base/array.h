/*
 * The growable array. A zeroed one is empty and ready for use. Growth moves the items, so hold
 * indexes, not pointers, across a push. The macros evaluate `array` more than once.
 */
#pragma once

#include "base/memory.h"

#include <stdint.h>
#include <string.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

#define array_item_size(array) sizeof(__typeof__(*(array)->items))

static inline void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    if (items && wanted <= *capacity)
        return items;
    *capacity = wanted > 2 * *capacity ? wanted + 4 : 2 * *capacity;
    return memory_resize(items, *capacity, item_size);
}

#define array_reserve(array, wanted)                                                               \
    ((array)->items =                                                                              \
         array_grow((array)->items, &(array)->capacity, (wanted), array_item_size(array)))

#define array_push(array, ...)                                                                     \
    do {                                                                                           \
        __typeof__(*(array)->items) pushed_ = (__VA_ARGS__);                                       \
        array_reserve(array, (array)->count + 1);                                                  \
        (array)->items[(array)->count++] = pushed_;                                                \
    } while (0)

/* `added` are not the array's own. */
#define array_append(array, added, added_count)                                                    \
    do {                                                                                           \
        size_t added_ = (added_count);                                                             \
        array_reserve(array, (array)->count + added_);                                             \
        if (added_)                                                                                \
            memcpy((array)->items + (array)->count, added, added_ * array_item_size(array));       \
        (array)->count += added_;                                                                  \
    } while (0)

/* Lengthens the array with zeroed items until it has at least `wanted`. */
#define array_extend_zeroed(array, wanted)                                                         \
    do {                                                                                           \
        size_t wanted_ = (wanted);                                                                 \
        if (wanted_ > (array)->count) {                                                            \
            array_reserve(array, wanted_);                                                         \
            memset((array)->items + (array)->count, 0,                                             \
                   (wanted_ - (array)->count) * array_item_size(array));                           \
            (array)->count = wanted_;                                                              \
        }                                                                                          \
    } while (0)

#define array_last(array) ((array)->items[(array)->count - 1])

#define array_each(item, array)                                                                    \
    for (__typeof__(*(array)->items) *item = (array)->items;                                       \
         item && item != (array)->items + (array)->count; item++)

#define array_sort(array, compare)                                                                 \
    do {                                                                                           \
        if ((array)->count > 1)                                                                    \
            qsort((array)->items, (array)->count, array_item_size(array), compare);                \
    } while (0)

#define array_swap(a, b)                                                                           \
    do {                                                                                           \
        __typeof__(*(a)) old_a_ = *(a);                                                            \
        *(a) = *(b);                                                                               \
        *(b) = old_a_;                                                                             \
    } while (0)

#define array_deinit(array)                                                                        \
    (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* -1, 0 or 1, for comparison functions. */
#define THREE_WAY(a, b) (((a) > (b)) - ((a) < (b)))

/*
 * How many items, sorted by a uint64_t that is their first member, have that key <= `key`.
 * The item that may cover an address is the one before this index.
 */
static inline size_t array_upper_bound_raw(const void *items, size_t count, size_t size,
                                           uint64_t key)
{
    size_t low = 0;
    while (count > 0) {
        size_t half = count / 2;
        uint64_t found;
        memcpy(&found, (const char *)items + (low + half) * size, sizeof found);
        if (found <= key) {
            low += half + 1;
            count -= half + 1;
        } else {
            count = half;
        }
    }
    return low;
}

#define array_upper_bound(array, key)                                                              \
    array_upper_bound_raw((array)->items, (array)->count, array_item_size(array), key)

/* Orders items by the uint64_t that is their first member. */
static inline int array_compare_keys(const void *a, const void *b)
{
    return THREE_WAY(*(const uint64_t *)a, *(const uint64_t *)b);
}
