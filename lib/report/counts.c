#include "report/counts.h"

#include "base/clock.h"
#include "base/columns.h"
#include "base/text.h"
#include "samples/event_name.h"

#include <inttypes.h>

#define MILLISECONDS "msec"

struct metric {
    double value;
    const char *unit; /* NULL if there is none */
    bool is_percent;
};

static bool is_counted(const struct count *count)
{
    return !count->unsupported && (count->running_ns.mean > 0 || count->enabled_ns.mean <= 0);
}

static bool is_event(const struct count *count, const char *names)
{
    struct str base = event_name_base(str_from(count->event));
    for (struct str rest = str_from(names); rest.len;)
        if (str_equal(str_take_word(&rest), base))
            return true;
    return false;
}

/* Prefers one with the modifiers of `like`, so that instructions:u goes with cycles:u. */
static double value_of(const struct counts *counts, const char *names, const struct count *like)
{
    const char *modifiers = like->event + event_name_base(str_from(like->event)).len;
    double value = 0;
    array_each (count, &counts->all) {
        bool is_alike =
            strcmp(count->event + event_name_base(str_from(count->event)).len, modifiers) == 0;
        if (is_counted(count) && !count->is_partial && is_event(count, names) &&
            (is_alike || strcmp(count->unit, MILLISECONDS) == 0))
            value = count->value.mean;
    }
    return value;
}

static struct metric derive(const struct counts *counts, const struct count *count)
{
    static const struct {
        const char *event, *per, *unit;
        double factor;
    } ratios[] = {
        {"instructions", "cycles cpu-cycles", "insn per cycle", 1},
        {"cycles cpu-cycles", "task-clock cpu-clock", "GHz", 1e-6},
        {"branch-misses", "branches branch-instructions", "of all branches", 100},
        {"cache-misses", "cache-references", "of all cache refs", 100},
        {"L1-dcache-load-misses", "L1-dcache-loads", "of all L1-dcache accesses", 100},
        {"LLC-load-misses", "LLC-loads", "of all LL-cache accesses", 100},
    };
    static const char *const rates[] = {"/sec", "K/sec", "M/sec", "G/sec"};
    double value = count->value.mean;
    if (!is_counted(count) || count->is_partial)
        return (struct metric){0};
    if (is_event(count, "task-clock cpu-clock"))
        return (struct metric){value * (double)NS_PER_MS / fmax(counts->elapsed_ns.mean, 1),
                               "CPUs utilized"};
    for (size_t i = 0; i < COUNT_OF(ratios); i++) {
        double per = is_event(count, ratios[i].event) ? value_of(counts, ratios[i].per, count) : 0;
        if (per > 0)
            return (struct metric){value / per * ratios[i].factor, ratios[i].unit,
                                   ratios[i].factor > 1};
    }
    double cpu_ms = value_of(counts, "task-clock cpu-clock", count);
    if (cpu_ms <= 0 || *count->unit)
        return (struct metric){0};
    size_t magnitude = 0;
    for (value = value * 1000 / cpu_ms; value >= 1000 && magnitude + 1 < COUNT_OF(rates);
         magnitude++)
        value /= 1000;
    return (struct metric){value, rates[magnitude]};
}

static double running_percent(const struct count *count)
{
    return count->enabled_ns.mean > 0 ? 100 * count->running_ns.mean / count->enabled_ns.mean : 100;
}

static void add_value(struct buffer *out, const struct count *count, bool grouped)
{
    if (!is_counted(count))
        buffer_add_text(out, count->unsupported ? "<not supported>" : "<not counted>");
    else if (*count->unit || !grouped)
        buffer_printf(out, "%.*f", *count->unit ? 2 : 0, count->value.mean);
    else
        text_add_grouped(out, (unsigned __int128)(count->value.mean + 0.5));
}

static const struct column count_columns[] = {
    {"counts", 0, 18, ALIGN_RIGHT},
    {"unit", 1, 4},
    {"events", 1, 32},
    {0}, /* the remarks, which have no title */
};

/*            501.23 msec task-clock                       #    0.998 CPUs utilized */
static void print_aligned(struct buffer *out, const struct count *count, struct metric metric)
{
    struct columns columns = {out, NULL, count_columns, .widths_are_bytes = true};
    SCOPED_BUFFER(value);
    add_value(&value, count, true);
    columns_add_text(&columns, buffer_str(&value));
    columns_add_text(&columns, str_from(count->unit));
    columns_add_text(&columns, str_from(count->event));
    columns_open_cell(&columns);
    if (metric.unit)
        buffer_printf(out, metric.is_percent ? " # %7.2f%% %-23s" : " # %8.3f %-23s", metric.value,
                      metric.unit);
    else
        buffer_printf(out, "%35s", "");
    if (count->value.count > 1 && is_counted(count))
        buffer_printf(out, "  ( +-%6.2f%% )", series_error_percent(&count->value));
    if (count->running_ns.mean < count->enabled_ns.mean)
        buffer_printf(out, "  (%.2f%%)", running_percent(count));
    out->len = str_trim_right(buffer_str(out)).len;
    columns_end_row(&columns);
}

static void print_separated(struct buffer *out, const struct count *count, struct metric metric,
                            const char *separator)
{
    /* As in perf stat, names stay as they are even if they hold the separator. */
    struct columns columns = {out, separator};
    add_value(columns_open_cell(&columns), count, false);
    buffer_add_text(columns_open_cell(&columns), count->unit);
    buffer_add_text(columns_open_cell(&columns), count->event);
    if (count->value.count > 1)
        columns_add_figure(&columns, "%.2f%%", series_error_percent(&count->value));
    columns_add_figure(&columns, "%.0f", count->running_ns.mean);
    columns_add_figure(&columns, "%.2f", running_percent(count));
    if (metric.unit)
        columns_add_figure(&columns, "%.3f", metric.value);
    else
        columns_add_text(&columns, STR(""));
    buffer_add_text(columns_open_cell(&columns), metric.unit ? metric.unit : "");
    columns_end_row(&columns);
}

static void print_json(struct buffer *out, const struct count *count, struct metric metric)
{
    buffer_add_text(out, "\"counter-value\" : \"");
    if (is_counted(count))
        buffer_printf(out, "%f", count->value.mean);
    else
        add_value(out, count, false);
    buffer_add_text(out, "\", \"unit\" : ");
    text_add_quoted(out, str_from(count->unit));
    buffer_add_text(out, ", \"event\" : ");
    text_add_quoted(out, str_from(count->event));
    if (count->value.count > 1)
        buffer_printf(out, ", \"variance\" : %.2f", series_error_percent(&count->value));
    buffer_printf(out,
                  ", \"event-runtime\" : %.0f, \"pcnt-running\" : %.2f, \"metric-value\" : %f, "
                  "\"metric-unit\" : \"%s\"}\n",
                  count->running_ns.mean, running_percent(count), metric.value,
                  metric.unit ? metric.unit : "");
}

static void print_counts(struct buffer *out, const struct counts *counts,
                         const struct counts_style *style, const char *prefix)
{
    array_each (count, &counts->all) {
        buffer_add_text(out, prefix);
        if (style->json)
            print_json(out, count, derive(counts, count));
        else if (style->separator)
            print_separated(out, count, derive(counts, count), style->separator);
        else
            print_aligned(out, count, derive(counts, count));
    }
}

static void print_times(struct buffer *out, const struct counts *counts)
{
    const struct series *elapsed = &counts->elapsed_ns;
    double seconds = elapsed->mean / (double)NS_PER_S;
    double error = series_error_percent(elapsed);
    if (elapsed->count > 1)
        buffer_printf(out, "\n%18.6f +- %.6f seconds time elapsed  ( +-%6.2f%% )\n\n", seconds,
                      seconds * error / 100, error);
    else
        buffer_printf(out, "\n%18.9f seconds time elapsed\n\n", seconds);
    if (counts->has_times)
        buffer_printf(out, "%18.9f seconds user\n%18.9f seconds sys\n\n",
                      counts->user_ns.mean / (double)NS_PER_S,
                      counts->kernel_ns.mean / (double)NS_PER_S);
}

void counts_print_summary(struct buffer *out, const struct counts *counts,
                          const struct counts_style *style)
{
    if (style->json || style->separator) {
        print_counts(out, counts, style, style->json ? "{" : "");
        return;
    }
    buffer_add_text(out, "\n Performance counter stats for '");
    text_add_printable(out, str_from(counts->target));
    buffer_printf(out, counts->elapsed_ns.count > 1 ? "' (%" PRIu64 " runs):\n\n" : "':\n\n",
                  counts->elapsed_ns.count);
    print_counts(out, counts, style, "");
    print_times(out, counts);
}

void counts_print_interval(struct buffer *out, const struct counts *counts,
                           const struct counts_style *style, uint64_t time_ns, bool is_first)
{
    SCOPED_BUFFER(prefix);
    if (style->json)
        buffer_printf(&prefix, "{\"interval\" : %.9f, ", clock_seconds(time_ns));
    else
        buffer_printf(&prefix, "%16.9f%s", clock_seconds(time_ns),
                      style->separator ? style->separator : " ");
    if (is_first && !style->json && !style->separator) {
        buffer_printf(out, "#%15s ", "time");
        columns_add_titles(&(struct columns){out, NULL, count_columns});
    }
    print_counts(out, counts, style, buffer_cstr(&prefix));
}
