/* A set of numbers, as in "0-3,8". Zeroed is empty. */
#pragma once

#include "base/array.h"
#include "base/str.h"

struct number_range {
    uint64_t first, last;
};

typedef ARRAY(struct number_range) ranges;

/* Adds to the set. False if `list` is not of that form. */
bool ranges_parse(ranges *set, struct str list);
bool ranges_contain(const ranges *set, uint64_t number);
