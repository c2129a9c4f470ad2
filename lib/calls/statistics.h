/* Counts and durations for each function, in memory that does not grow with the number of calls. */
#pragma once

#include "base/variance.h"
#include "base/writer.h"
#include "calls/pairing.h"

#define GROUPING_NAMES "all cpu thread"
enum grouping {
    GROUP_ALL,
    GROUP_CPU,
    GROUP_THREAD
};

struct statistic {
    uint32_t group; /* a CPU, a thread's index, or 0 */
    uint32_t function;
    uint64_t hits, errors;
    uint64_t total_ns, min_ns, max_ns;
    struct series durations_ns;
};

/* Call statistics_init(), and give `observer` to the pairing. */
struct statistics {
    struct call_observer observer;
    enum grouping grouping;
    struct table ids;
    ARRAY(struct statistic) all;
};

void statistics_init(struct statistics *statistics, enum grouping grouping);
struct statistic *statistics_find(struct statistics *statistics, uint32_t group, uint32_t function);
void statistics_deinit(struct statistics *statistics);

/* Both sort the statistics, which then take no more. `separator` is NULL for aligned columns. */

/* The table of the kernel's function profiler. */
void statistics_print_functions(struct statistics *statistics, const struct pairing *pairing,
                                const char *separator, struct writer *out);
/* That of perf trace -s. They must be grouped by thread. False if there is no system call. */
bool statistics_print_summary(struct statistics *statistics, const struct pairing *pairing,
                              const char *separator, struct writer *writer);
