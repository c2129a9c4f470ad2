#include "flame/strip.h"

#include <math.h>
#include <sys/param.h>

/* These are in font sizes. */
#define OVERVIEW_HEIGHT 2.5
#define LANE_HEIGHT 1.0
#define LABEL_WIDTH 11.0

#define BAR_WIDTH 2.0
/* A thread with less than this share of the busiest one's weight gets no lane. */
#define BUSY_SHARE 0.01
enum {
    MOST_BARS = 2000,
    /* Bars of fewer samples would show when those were taken, not how busy the thread was. */
    PERIODS_IN_A_BAR = 8,
    FEWEST_BARS = 32,
};

/* The finest record that there is of how busy the threads were. */
struct activity {
    const cell_array *cells;
    uint64_t tick_ns; /* a cell's beat or slice */
    bool by_thread;
};

static struct activity activity_of(const struct timeline *timeline)
{
    if (timeline->beat_ns)
        return (struct activity){&timeline->activity, timeline->beat_ns, true};
    return (struct activity){&timeline->cells, timeline->slice_ns, timeline->by_thread};
}

static void choose_threads(struct strip *strip, const struct timeline *timeline)
{
    struct activity activity = activity_of(timeline);
    size_t count = timeline->threads.count;
    if (!activity.by_thread || count < 2)
        return;
    uint64_t *weights = memory_zeroed(count, sizeof *weights);
    array_each (cell, activity.cells)
        weights[cell_thread(cell)] += cell->weight;
    for (uint32_t thread = 0; thread < count; thread++) {
        size_t busier = 0;
        uint64_t most = 0;
        for (uint32_t other = 0; other < count; other++) {
            busier += weights[other] > weights[thread] ||
                      (weights[other] == weights[thread] && other < thread);
            most = MAX(most, weights[other]);
        }
        if (busier < STRIP_MOST_LANES && (double)weights[thread] >= BUSY_SHARE * (double)most)
            strip->threads[strip->lanes++] = thread;
    }
    free(weights);
}

void strip_lay_out(struct strip *strip, const struct graph *graph)
{
    *strip = (struct strip){0};
    choose_threads(strip, graph->rows->timeline);
    strip->height =
        time_axis_height(graph) +
        graph->options->font_size * (OVERVIEW_HEIGHT + (double)strip->lanes * LANE_HEIGHT);
}

/* Weight for each nanosecond: of all threads in the first `count`, and then of each lane. */
struct bars {
    double *rates;
    size_t count;
    uint64_t bar_ns, length_ns;
};

static struct bars measure_bars(const struct strip *strip, const struct graph *graph, double width)
{
    const struct timeline *timeline = graph->rows->timeline;
    struct activity activity = activity_of(timeline);
    struct bars bars = {.length_ns = timeline_length_ns(timeline)};
    double least_ns = (double)bars.length_ns / fmin(MOST_BARS, fmax(1, width / BAR_WIDTH));
    if (graph->is_time)
        least_ns = fmax(
            least_ns, fmin(PERIODS_IN_A_BAR * graph->period, (double)bars.length_ns / FEWEST_BARS));
    uint64_t ticks = (uint64_t)ceil(least_ns / (double)activity.tick_ns);
    bars.bar_ns = ticks * activity.tick_ns;
    bars.count = howmany(bars.length_ns, bars.bar_ns);
    bars.rates = memory_zeroed((strip->lanes + 1) * bars.count, sizeof *bars.rates);

    array_each (cell, activity.cells) {
        size_t bar = MIN(cell_slice(cell) / ticks, bars.count - 1);
        double rate =
            (double)cell->weight / (double)MIN(bars.bar_ns, bars.length_ns - bar * bars.bar_ns);
        bars.rates[bar] += rate;
        for (size_t lane = 0; lane < strip->lanes; lane++)
            if (strip->threads[lane] == cell_thread(cell))
                bars.rates[(lane + 1) * bars.count + bar] += rate;
    }
    return bars;
}

static double highest(const double *rates, size_t count)
{
    double most = 0;
    for (size_t i = 0; i < count; i++)
        most = fmax(most, rates[i]);
    return most;
}

/* One outline, from the bottom left of the box along the tops of the bars. */
static void draw_bars(struct buffer *out, const struct bars *bars, const double *rates, double most,
                      struct box box)
{
    double bottom = box.y + box.height, level = bottom;
    buffer_printf(out, "<path class=\"activity\" d=\"M%.1f %.1f", box.x, bottom);
    for (size_t i = 0; i < bars->count; i++) {
        double x = box.x + box.width * (double)(i * bars->bar_ns) / (double)bars->length_ns;
        double top = bottom - ceil(2 * box.height * rates[i] / most) / 2;
        if (top != level)
            buffer_printf(out, "H%.1fV%.1f", x, top);
        level = top;
    }
    buffer_printf(out, "H%.1fV%.1fz\"/>\n", box.x + box.width, bottom);
}

void strip_draw(const struct strip *strip, const struct graph *graph, struct box box,
                struct buffer *out)
{
    const double lane_gap = 0.2;
    double size = graph->options->font_size;
    double label_width = strip->lanes ? fmin(LABEL_WIDTH * size, box.width / 3) : 0;
    struct box label = {box.x, box.y + time_axis_height(graph), label_width,
                        OVERVIEW_HEIGHT * size};
    struct box plot = {box.x + label_width, box.y, box.width - label_width, box.height};
    struct bars bars = measure_bars(strip, graph, plot.width);

    buffer_add_text(out, "<g id=\"activity\">\n");
    time_axis_draw(out, graph, plot);
    plot.y = label.y;
    plot.height = label.height;
    draw_bars(out, &bars, bars.rates, highest(bars.rates, bars.count), plot);
    if (strip->lanes)
        time_axis_draw_label(out, graph, label, STR("all threads"));

    double most = highest(bars.rates + bars.count, strip->lanes * bars.count);
    for (size_t lane = 0; lane < strip->lanes; lane++) {
        plot.y = label.y = plot.y + plot.height + lane_gap * size;
        plot.height = label.height = (LANE_HEIGHT - lane_gap) * size;
        time_axis_draw_thread(out, graph, label, strip->threads[lane]);
        draw_bars(out, &bars, bars.rates + (lane + 1) * bars.count, most, plot);
    }
    buffer_add_text(out, "</g>\n");
    free(bars.rates);
}
