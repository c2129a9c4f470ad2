/* Sums a trouble by its cause, and keeps the objects that had most of each. Zeroed is empty. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "base/table.h"

struct blamed_cause {
    uint64_t count;
    const char *text;
    struct table objects; /* from the hash of a path to a struct blamed_object */
};

struct blame {
    ARRAY(struct blamed_cause) causes;
};

/* `cause` is from causes.h. `path` is the object's, and is copied. */
void blame_add(struct blame *blame, const char *cause, const char *path, uint64_t count);
/* If it is over 1% of `whole`, says "12.5% of `what` in OBJECTS: cause" for each larger cause. */
void blame_report(struct blame *blame, uint64_t whole, const char *what,
                  const struct notices *notices);
void blame_deinit(struct blame *blame);

/* Rounded down to one decimal, so that 100.0 means all. */
double percent_rounded_down(uint64_t part, uint64_t whole);
