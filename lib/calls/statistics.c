#include "calls/statistics.h"

#include "base/columns.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    NAME_WIDTH = 30,
    WIDEST_NAME_COLUMN = 60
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

/* Separated rows each name their group, where aligned ones stand under its heading. */
static void add_group_cells(struct columns *columns, const struct statistics *statistics,
                            const struct pairing *pairing, uint32_t group)
{
    if (statistics->grouping == GROUP_CPU) {
        columns_add_figure(columns, "%d", (int)group);
    } else if (statistics->grouping == GROUP_THREAD) {
        columns_add_text(columns, pairing->threads.items[group]->comm);
        columns_add_figure(columns, "%d", pairing->threads.items[group]->tid);
    }
}

static void print_group_heading(struct columns *columns, const struct statistics *statistics,
                                const struct pairing *pairing, uint32_t group)
{
    struct buffer *out = columns->out;
    if (statistics->grouping == GROUP_CPU)
        buffer_printf(out, group == UINT32_MAX ? "CPU unknown\n" : "CPU %" PRIu32 "\n", group);
    if (statistics->grouping == GROUP_THREAD)
        buffer_printf(out, "%.*s (%d)\n", STR_ARG(pairing->threads.items[group]->comm),
                      pairing->threads.items[group]->tid);
    columns_add_titles(columns);
    for (const struct column *column = columns->each; column->title; column++)
        columns_add_text(columns, str_head(STR("--------"), strlen(column->title)));
    columns_end_row(columns);
}

static void print_function_row(struct columns *columns, const struct statistic *statistic,
                               struct str name)
{
    const double ns_per_us = (double)NS_PER_US;
    columns_add_text(columns, name);
    columns_add_count(columns, statistic->hits);
    columns_add_figure(columns, "%.3f", (double)statistic->total_ns / ns_per_us);
    columns_add_figure(columns, "%.3f", statistic->durations_ns.mean / ns_per_us);
    columns_add_figure(columns, "%.3f",
                       series_variance(&statistic->durations_ns) / ns_per_us / ns_per_us);
    columns_end_row(columns);
}

void statistics_print_functions(struct statistics *statistics, const struct pairing *pairing,
                                const char *separator, struct writer *out)
{
    static const char *const names[] = {[GROUP_ALL] = "function hit time_us avg_us s2_us2",
                                        [GROUP_CPU] = "cpu function hit time_us avg_us s2_us2",
                                        [GROUP_THREAD] =
                                            "comm tid function hit time_us avg_us s2_us2"};
    size_t width = NAME_WIDTH;
    array_each (function, &pairing->functions)
        width = MAX(width, MIN(function->name.len, WIDEST_NAME_COLUMN));
    const struct column layout[] = {
        {"Function", 2, width},
        {"Hit", 2, 10, ALIGN_RIGHT},
        {"Time", 4, 15, ALIGN_LEFT, " us"},
        {"Avg", 1, 15, ALIGN_LEFT, " us"},
        {"s^2", 1, 15, ALIGN_LEFT, " us"},
        {0},
    };
    struct columns columns = {&out->buffer, separator, layout, .widths_are_bytes = true};
    sort(statistics, pairing);
    if (separator)
        columns_add_names(&columns, names[statistics->grouping]);
    array_each (statistic, &statistics->all) {
        bool is_first = statistic == statistics->all.items;
        if (separator) {
            add_group_cells(&columns, statistics, pairing, statistic->group);
        } else if (is_first || statistic->group != statistic[-1].group) {
            buffer_add_text(&out->buffer, is_first ? "" : "\n");
            print_group_heading(&columns, statistics, pairing, statistic->group);
        }
        print_function_row(&columns, statistic, pairing->functions.items[statistic->function].name);
        writer_drain(out);
    }
}

static const struct column summary_columns[] = {
    {"syscall", 3, 15},
    {"calls", 1, 8, ALIGN_RIGHT},
    {"errors", 1, 6, ALIGN_RIGHT},
    {"total", 1, 9, ALIGN_RIGHT},
    {"min", 1, 9, ALIGN_RIGHT},
    {"avg", 1, 9, ALIGN_RIGHT},
    {"max", 1, 9, ALIGN_RIGHT},
    {"stddev", 1, 10, ALIGN_RIGHT, "%"},
    {0},
};

/* The titles are perf's to the byte, and those do not line up with its columns. */
static void print_summary_heading(const struct traced_thread *thread, uint64_t all_boundaries,
                                  struct buffer *out)
{
    buffer_printf(out, "\n %.*s (%d), %" PRIu64 " events, %.1f%%\n\n", STR_ARG(thread->comm),
                  thread->tid, thread->syscall_boundaries,
                  100 * (double)thread->syscall_boundaries / (double)all_boundaries);
    buffer_add_text(
        out,
        "   syscall            calls  errors  total       min       avg       max       stddev\n"
        "                                     (msec)    (msec)    (msec)    (msec)        (%)\n"
        "   --------------- --------  ------ -------- --------- --------- ---------     ------\n");
}

static void print_summary_row(struct columns *columns, const struct statistic *statistic,
                              struct str name)
{
    double figures_ns[] = {(double)statistic->total_ns, (double)statistic->min_ns,
                           statistic->durations_ns.mean, (double)statistic->max_ns};
    columns_add_figure(columns, "%.*s", STR_ARG(name));
    columns_add_count(columns, statistic->hits);
    columns_add_count(columns, statistic->errors);
    for (size_t i = 0; i < COUNT_OF(figures_ns); i++)
        columns_add_figure(columns, columns->separator ? "%.6f" : "%.3f",
                           figures_ns[i] / (double)NS_PER_MS);
    columns_add_figure(columns, "%.2f", series_error_percent(&statistic->durations_ns));
    columns_end_row(columns);
}

bool statistics_print_summary(struct statistics *statistics, const struct pairing *pairing,
                              const char *separator, struct writer *writer)
{
    struct buffer *out = &writer->buffer;
    struct columns columns = {out, separator, summary_columns, .widths_are_bytes = true};
    uint64_t all_boundaries = 0;
    array_each (thread, &pairing->threads)
        all_boundaries += (*thread)->syscall_boundaries;
    if (!all_boundaries)
        return false;
    sort(statistics, pairing);
    if (separator)
        columns_add_names(
            &columns, "comm tid syscall calls errors total_ms min_ms avg_ms max_ms stddev_percent");
    else
        buffer_add_text(out, "\n Summary of events:\n");

    const struct traced_thread *previous = NULL;
    array_each (statistic, &statistics->all) {
        const struct function *function = &pairing->functions.items[statistic->function];
        const struct traced_thread *thread = pairing->threads.items[statistic->group];
        if (!function->is_syscall)
            continue;
        if (separator)
            add_group_cells(&columns, statistics, pairing, statistic->group);
        else if (thread != previous)
            print_summary_heading(thread, all_boundaries, out);
        previous = thread;
        print_summary_row(&columns, statistic, function->name);
        writer_drain(writer);
    }
    return true;
}
