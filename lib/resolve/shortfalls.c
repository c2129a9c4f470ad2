#include "resolve/shortfalls.h"

#include <inttypes.h>

void shortfalls_report(struct shortfalls *shortfalls, const struct stream_totals *totals,
                       const struct notices *notices)
{
    blame_report(&shortfalls->truncated, totals->stacks, "stacks are truncated", notices);
    blame_report(&shortfalls->unnamed, totals->frames, "frames have no name", notices);
    blame_report(&shortfalls->read_late, totals->stacks, "stacks lack their native frames",
                 notices);
    blame_report(&shortfalls->unread, totals->stacks, "stacks lack their interpreted frames",
                 notices);
    if (shortfalls->throttles)
        notice(notices,
               "the kernel paused sampling %" PRIu64
               " times to limit its load, so busy moments weigh too little; record with a lower -F "
               "or a larger -c",
               shortfalls->throttles);
}

void shortfalls_deinit(struct shortfalls *shortfalls)
{
    blame_deinit(&shortfalls->truncated);
    blame_deinit(&shortfalls->unnamed);
    blame_deinit(&shortfalls->read_late);
    blame_deinit(&shortfalls->unread);
}
