/*
 * What is said at the end about a profile as a whole. Resolvers that each take one file of a
 * recording add to the same sums, so that it is said once. Zeroed is empty.
 */
#pragma once

#include "resolve/blame.h"
#include "samples/comments.h"

struct shortfalls {
    struct blame truncated, unnamed, read_late, unread;
    uint64_t throttles;
};

/*
 * Where more than 1% of stacks or frames fall short in one way: the causes and remedies. And
 * whether the kernel paused sampling.
 */
void shortfalls_report(struct shortfalls *shortfalls, const struct stream_totals *totals,
                       const struct notices *notices);
void shortfalls_deinit(struct shortfalls *shortfalls);
