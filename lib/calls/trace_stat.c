#include "calls/trace_stat.h"

#include "load/format.h"
#include "profile/weight.h"

static bool take_microseconds(struct str *line, double *value)
{
    weight_t number;
    if (!weight_parse(str_take_word(line), &number) || !str_equal(str_take_word(line), STR("us")))
        return false;
    *value = weight_value(number);
    return true;
}

/*
 *   __x64_sys_wait4        8    322030.6 us     40253.83 us     5826503997 us
 *
 * Without the graph tracer there is only the count. The last figure is in square microseconds.
 */
static bool add_row(struct statistics *statistics, struct pairing *pairing, uint32_t group,
                    struct str line)
{
    const double ns_per_us = (double)NS_PER_US;
    struct function function = {str_take_word(&line), STR(NAME_KERNEL)};
    uint64_t hits;
    double time = 0;
    double mean = 0;
    double variance = 0;
    if (!str_to_decimal(str_take_word(&line), &hits) || !hits)
        return false;
    bool has_times = str_trim(line).len;
    if (has_times && !(take_microseconds(&line, &time) && take_microseconds(&line, &mean) &&
                       take_microseconds(&line, &variance) && time * ns_per_us < (double)INT64_MAX))
        return false;

    struct statistic *statistic =
        statistics_find(statistics, group, pairing_function(pairing, function));
    statistic->hits += hits;
    statistic->total_ns += (uint64_t)llround(time * ns_per_us);
    /* The total has more digits than the mean. */
    series_merge(&statistic->durations_ns,
                 (struct series){has_times ? hits : 0, time * ns_per_us / (double)hits,
                                 variance * ns_per_us * ns_per_us * (double)(hits - 1)});
    return true;
}

void trace_stat_add(struct statistics *statistics, struct pairing *pairing, const char *name,
                    struct str text, struct junk *junk)
{
    struct str digits = str_from(name + strlen(name));
    while (digits.ptr > name && char_is_digit(digits.ptr[-1]))
        digits = (struct str){digits.ptr - 1, digits.len + 1};
    uint64_t cpu = UINT32_MAX;
    str_to_decimal(digits, &cpu);

    for (uint64_t number = 1; text.len; number++) {
        struct str line = str_trim(str_take_until(&text, '\n'));
        if (line.len && !format_is_trace_stat_heading(line) && !str_starts(line, STR("---")) &&
            !add_row(statistics, pairing, statistics->grouping == GROUP_CPU ? (uint32_t)cpu : 0,
                     line))
            junk_add(junk, number, line);
    }
}
