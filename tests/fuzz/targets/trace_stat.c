/* The files of the kernel's function profiler. */
#include "../formats.h"

#include "calls/trace_stat.h"

static void fuzz(struct str bytes, uint64_t *choices)
{
    SCOPED_OUTPUT(out);
    struct statistics statistics;
    struct pairing pairing;
    struct stream_info info = {0};
    struct junk junk = {0};
    statistics_init(&statistics, choose(choices) ? GROUP_CPU : GROUP_ALL);
    pairing_init(&pairing, &info, &statistics.observer);
    check_formats(bytes);
    trace_stat_add(&statistics, &pairing, "function0", bytes, &junk);
    trace_stat_add(&statistics, &pairing, "function1", bytes, &junk);
    statistics_print_functions(&statistics, &pairing, choose(choices) ? "," : NULL, &out);
    statistics_deinit(&statistics);
    pairing_deinit(&pairing);
}
