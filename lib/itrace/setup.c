#include "itrace/setup.h"

#include "perfdata/format.h"

/* In the event's config. Without the first, the kernel traces branches whatever the second says. */
#define CONFIG_PASS_THROUGH (UINT64_C(1) << 0)
#define CONFIG_BRANCHES (UINT64_C(1) << 13)
enum {
    LARGEST_MTC_SHIFT = 15,
    LARGEST_TIME_SHIFT = 63,
    SWITCHES_BY_TRACEPOINT = 1
};

static void read_clocks(struct trace_setup *setup, const uint64_t *info,
                        const struct event_list *events)
{
    uint64_t config = setup->event->attr.config;
    uint64_t mtc_bits = info[PT_INFO_MTC_PERIOD_BITS];
    setup->zero_ns = info[PT_INFO_TIME_ZERO];
    setup->multiplier = (uint32_t)info[PT_INFO_TIME_MULTIPLIER];
    setup->shift = info[PT_INFO_TIME_SHIFT] & LARGEST_TIME_SHIFT;
    if (mtc_bits)
        setup->mtc_shift = (config & mtc_bits) >> __builtin_ctzll(mtc_bits) & LARGEST_MTC_SHIFT;
    setup->tsc_per_crystal[0] = (uint32_t)info[PT_INFO_TSC_RATIO_NUMERATOR];
    setup->tsc_per_crystal[1] = (uint32_t)info[PT_INFO_TSC_RATIO_DENOMINATOR];
    setup->nominal_ratio = (uint8_t)info[PT_INFO_NOMINAL_RATIO];
    setup->has_time =
        config & info[PT_INFO_TSC_BIT] && info[PT_INFO_HAS_TIME_ZERO] && setup->multiplier;
    array_each (event, &events->events)
        setup->has_time &= ((*event)->attr.sample_type & PERF_SAMPLE_TIME) != 0;
}

static const char *find_obstacle(const struct trace_setup *setup, const uint64_t *info)
{
    uint64_t config = setup->event->attr.config;
    if (info[PT_INFO_IS_SNAPSHOT])
        return "it is made of snapshots, which are not decoded; record without -S";
    if (config & CONFIG_PASS_THROUGH && !(config & CONFIG_BRANCHES))
        return "its trace has no branches; record without branch=0";
    if (setup->is_per_cpu && !setup->has_time)
        return "its trace has no times, so the threads on a CPU cannot be told apart; record "
               "without tsc=0, or with --per-thread";
    if (info[PT_INFO_SWITCHES] == SWITCHES_BY_TRACEPOINT)
        return "it has context switches as Linux 4.2 recorded them, which are not read";
    return NULL;
}

bool trace_setup_read(struct trace_setup *setup, const struct auxtrace *trace,
                      const struct event_list *events, const char *name, struct error *error)
{
    *setup = (struct trace_setup){.is_per_cpu = trace->info[PT_INFO_IS_PER_CPU]};
    if (trace->type && trace->type != AUXTRACE_INTEL_PT)
        return fail(error, "%s: its hardware trace is not Intel PT, the only kind that is decoded",
                    name);
    array_each (event, &events->events)
        if (!setup->event && (*event)->attr.type == trace->info[PT_INFO_PMU_TYPE])
            setup->event = *event;
    if (!trace->type || !setup->event || !trace->streams.count)
        return fail(error,
                    "%s: it holds no Intel PT trace; leave out --itrace, or record with perf "
                    "record -e intel_pt//u",
                    name);
    read_clocks(setup, trace->info, events);
    const char *obstacle = find_obstacle(setup, trace->info);
    return !obstacle || fail(error, "%s: %s", name, obstacle);
}

uint64_t trace_setup_time_ns(const struct trace_setup *setup, uint64_t tsc)
{
    if (!setup->has_time || !tsc)
        return 0;
    return setup->zero_ns + (uint64_t)((__uint128_t)tsc * setup->multiplier >> setup->shift);
}

uint64_t trace_setup_ticks_in(const struct trace_setup *setup, uint64_t length_ns)
{
    return setup->multiplier
               ? (uint64_t)(((__uint128_t)length_ns << setup->shift) / setup->multiplier)
               : length_ns;
}
