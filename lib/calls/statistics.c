#include "calls/statistics.h"

#include "base/text.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    NAME_WIDTH = 30,
    WIDEST_NAME_COLUMN = 60,
    SYSCALL_WIDTH = 15
};

struct statistic *statistics_find(struct statistics *statistics, uint32_t group, uint32_t function)
{
    uint64_t key = table_key_of_pair(group, function);
    uint64_t id = table_get(&statistics->ids, key).number;
    if (id)
        return &statistics->all.items[id - 1];
    array_push(&statistics->all, (struct statistic){group, function});
    table_add(&statistics->ids, key, TABLE_NUMBER(statistics->all.count));
    return &array_last(&statistics->all);
}

static void take_call(struct call_observer *observer, struct traced_thread *thread,
                      struct call *call)
{
    struct statistics *statistics = (struct statistics *)observer;
    const uint32_t groups[] = {
        [GROUP_ALL] = 0, [GROUP_CPU] = call->cpu, [GROUP_THREAD] = thread->index};
    struct statistic *statistic =
        statistics_find(statistics, groups[statistics->grouping], call->function);
    statistic->hits++;
    statistic->errors += call->failed;
    if (call->flaws)
        return;
    uint64_t duration_ns = call->exit_ns - call->entry_ns;
    statistic->total_ns += duration_ns;
    statistic->min_ns =
        statistic->durations_ns.count ? MIN(statistic->min_ns, duration_ns) : duration_ns;
    statistic->max_ns = MAX(statistic->max_ns, duration_ns);
    series_add(&statistic->durations_ns, (double)duration_ns);
}

void statistics_init(struct statistics *statistics, enum grouping grouping)
{
    *statistics = (struct statistics){.observer.closed = take_call, .grouping = grouping};
}

void statistics_deinit(struct statistics *statistics)
{
    table_deinit(&statistics->ids);
    array_deinit(&statistics->all);
}

static int by_group_and_time(const void *left, const void *right, void *context)
{
    const struct function *functions = context;
    const struct statistic *a = left;
    const struct statistic *b = right;
    int order = THREE_WAY(a->group, b->group);
    order = order ? order : THREE_WAY(b->total_ns, a->total_ns);
    order = order ? order : THREE_WAY(b->hits, a->hits);
    return order ? order : str_compare(functions[a->function].name, functions[b->function].name);
}

static void sort(struct statistics *statistics, const struct pairing *pairing)
{
    if (statistics->all.count)
        qsort_r(statistics->all.items, statistics->all.count, sizeof(struct statistic),
                by_group_and_time, pairing->functions.items);
}

static void add_thread_cells(struct buffer *out, const struct traced_thread *thread,
                             const char *separator)
{
    text_add_cell(out, thread->comm, separator);
    buffer_printf(out, "%s%d%s", separator, thread->tid, separator);
}

static void print_profile_heading(const struct statistics *statistics,
                                  const struct pairing *pairing, uint32_t group, int width,
                                  struct buffer *out)
{
    if (statistics->grouping == GROUP_CPU)
        buffer_printf(out, group == UINT32_MAX ? "CPU unknown\n" : "CPU %" PRIu32 "\n", group);
    if (statistics->grouping == GROUP_THREAD)
        buffer_printf(out, "%.*s (%d)\n", STR_ARG(pairing->threads.items[group]->comm),
                      pairing->threads.items[group]->tid);
    buffer_printf(out, "  %-*s  %10s    %-15s %-15s %s\n", width, "Function", "Hit", "Time", "Avg",
                  "s^2");
    buffer_printf(out, "  %-*s  %10s    %-15s %-15s %s\n", width, "--------", "---", "----", "---",
                  "---");
}

static void print_profile_row(const struct statistic *statistic, struct str name, int width,
                              const char *separator, struct buffer *out)
{
    const double ns_per_us = (double)NS_PER_US;
    double figures[] = {(double)statistic->total_ns / ns_per_us,
                        statistic->durations_ns.mean / ns_per_us,
                        series_variance(&statistic->durations_ns) / ns_per_us / ns_per_us};
    if (separator) {
        text_add_cell(out, name, separator);
        buffer_printf(out, "%s%" PRIu64, separator, statistic->hits);
    } else {
        buffer_printf(out, "  %-*.*s  %10" PRIu64 "   ", width, STR_ARG(name), statistic->hits);
    }
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        const size_t column_end = out->len + sizeof " 1234567.123 us ";
        buffer_printf(out, separator ? "%s%.3f" : "%s%.3f us", separator ? separator : " ",
                      figures[i]);
        if (!separator && i + 1 < COUNT_OF(figures) && out->len + 1 < column_end)
            buffer_fill(out, ' ', column_end - out->len - 1);
    }
    buffer_add_char(out, '\n');
}

void statistics_print_profile(struct statistics *statistics, const struct pairing *pairing,
                              const char *separator, struct writer *writer)
{
    static const char *const columns[] = {"function hit time_us avg_us s2_us2",
                                          "cpu function hit time_us avg_us s2_us2",
                                          "comm tid function hit time_us avg_us s2_us2"};
    struct buffer *out = &writer->buffer;
    size_t width = NAME_WIDTH;
    array_each (function, &pairing->functions)
        width = MAX(width, MIN(function->name.len, WIDEST_NAME_COLUMN));
    sort(statistics, pairing);
    if (separator)
        text_add_column_names(out, columns[statistics->grouping], separator);
    array_each (statistic, &statistics->all) {
        bool is_first = statistic == statistics->all.items;
        if (!separator && (is_first || statistic->group != statistic[-1].group)) {
            buffer_add_text(out, is_first ? "" : "\n");
            print_profile_heading(statistics, pairing, statistic->group, (int)width, out);
        }
        if (separator && statistics->grouping == GROUP_CPU)
            buffer_printf(out, "%d%s", (int)statistic->group, separator);
        if (separator && statistics->grouping == GROUP_THREAD)
            add_thread_cells(out, pairing->threads.items[statistic->group], separator);
        print_profile_row(statistic, pairing->functions.items[statistic->function].name, (int)width,
                          separator, out);
        writer_drain(writer);
    }
}

static void print_summary_heading(const struct traced_thread *thread, uint64_t all_edges,
                                  struct buffer *out)
{
    buffer_printf(out, "\n %.*s (%d), %" PRIu64 " events, %.1f%%\n\n", STR_ARG(thread->comm),
                  thread->tid, thread->syscall_edges,
                  100 * (double)thread->syscall_edges / (double)all_edges);
    buffer_add_text(
        out,
        "   syscall            calls  errors  total       min       avg       max       stddev\n"
        "                                     (msec)    (msec)    (msec)    (msec)        (%)\n"
        "   --------------- --------  ------ -------- --------- --------- ---------     ------\n");
}

static void print_summary_row(const struct statistic *statistic, struct str name,
                              const char *separator, struct buffer *out)
{
    double figures_ns[] = {(double)statistic->total_ns, (double)statistic->min_ns,
                           statistic->durations_ns.mean, (double)statistic->max_ns};
    if (separator)
        buffer_printf(out, "%.*s%s%" PRIu64 "%s%" PRIu64, STR_ARG(name), separator, statistic->hits,
                      separator, statistic->errors);
    else
        buffer_printf(out, "   %-*.*s %8" PRIu64 " %6" PRIu64, SYSCALL_WIDTH, STR_ARG(name),
                      statistic->hits, statistic->errors);
    for (size_t i = 0; i < COUNT_OF(figures_ns); i++)
        buffer_printf(out, separator ? "%s%.6f" : "%s%9.3f", separator ? separator : " ",
                      figures_ns[i] / (double)NS_PER_MS);
    buffer_printf(out, separator ? "%s%.2f\n" : "%s%9.2f%%\n", separator ? separator : " ",
                  series_error_percent(&statistic->durations_ns));
}

bool statistics_print_summary(struct statistics *statistics, const struct pairing *pairing,
                              const char *separator, struct writer *writer)
{
    struct buffer *out = &writer->buffer;
    uint64_t all_edges = 0;
    array_each (thread, &pairing->threads)
        all_edges += (*thread)->syscall_edges;
    if (!all_edges)
        return false;
    sort(statistics, pairing);
    if (separator)
        text_add_column_names(
            out, "comm tid syscall calls errors total_ms min_ms avg_ms max_ms stddev_percent",
            separator);
    else
        buffer_add_text(out, "\n Summary of events:\n");

    const struct traced_thread *previous = NULL;
    array_each (statistic, &statistics->all) {
        const struct function *function = &pairing->functions.items[statistic->function];
        const struct traced_thread *thread = pairing->threads.items[statistic->group];
        if (!function->is_syscall)
            continue;
        if (separator)
            add_thread_cells(out, thread, separator);
        else if (thread != previous)
            print_summary_heading(thread, all_edges, out);
        previous = thread;
        print_summary_row(statistic, function->name, separator, out);
        writer_drain(writer);
    }
    return true;
}
