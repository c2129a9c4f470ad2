/*
 * The kernel function profiler's own results: tracefs's trace_stat/function0, function1 and so on.
 */
#pragma once

#include "base/junk.h"
#include "calls/statistics.h"

/* Pools a whole file with what is there. The number that `name` ends in is its CPU. */
void trace_stat_add(struct statistics *statistics, struct pairing *pairing, const char *name,
                    struct str text, struct junk *junk);
