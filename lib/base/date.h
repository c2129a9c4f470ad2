/* Times of day as people write them, after ISO 8601. A wall time is nanoseconds since 1970 UTC. */
#pragma once

#include "base/buffer.h"

#define NS_PER_DAY (86400 * NS_PER_S)

struct date {
    int year, month, day; /* from 1; all 0 for a time on any day */
    int hour, minute, second;
    uint64_t fraction_ns;
    bool has_zone; /* otherwise it is local time */
    int seconds_east;
};

typedef ARRAY(uint64_t) wall_times;

/* [YYYY-MM-DDT]HH:MM[:SS[.FRACTION]][Z|+HH[[:]MM]|-HH[[:]MM]], and nothing else. */
bool date_parse(struct str text, struct date *date);

/*
 * Replaces `found` with the moments at which a clock shows `date`, in order. Summer time can make
 * that none or two on one day. With no day, they are those of the days from `from_ns` to `to_ns`,
 * and of two more on each side.
 */
void date_find(const struct date *date, uint64_t from_ns, uint64_t to_ns, wall_times *found);

/* The moment that a text with a day and a zone names. False, and no change, for any other. */
bool date_parse_moment(struct str text, uint64_t *wall_ns);

/* "2026-03-01T13:30:05.250000000Z" */
void date_print_utc(struct buffer *out, uint64_t wall_ns);
/* "2026-03-01T14:30:05+01:00" */
void date_print_local(struct buffer *out, uint64_t wall_ns);
