#include "flame/time_axis.h"

#include "base/date.h"
#include "base/text.h"

#include <math.h>

#define NS_PER_MINUTE (60 * NS_PER_S)
#define NS_PER_HOUR (60 * NS_PER_MINUTE)
#define TICK_INSET 4.0
enum {
    TICK_COLUMNS = 9,
    DATED_TICK_COLUMNS = 28,
};

static double column_width(const struct graph *graph)
{
    return graph->options->font_size * graph->options->font_width * SMALL_TEXT;
}

static void draw_text(struct buffer *out, const struct graph *graph, struct box box,
                      struct str text)
{
    const double half_letter_height = 0.35;
    double size = graph->options->font_size * SMALL_TEXT;
    buffer_add_text(out, "<text class=\"faint\"");
    xml_add_number_attribute(out, "x", box.x);
    xml_add_number_attribute(out, "y", box.y + box.height / 2 + size * half_letter_height);
    xml_add_number_attribute(out, "font-size", size);
    buffer_add_char(out, '>');
    xml_add_text(&graph->xml, out, text);
    buffer_add_text(out, "</text>\n");
}

static size_t columns_in(const struct graph *graph, struct box box)
{
    return (size_t)fmax(0, box.width / column_width(graph));
}

void time_axis_draw_label(struct buffer *out, const struct graph *graph, struct box box,
                          struct str text)
{
    SCOPED_BUFFER(shown);
    label_add_start(&shown, text, columns_in(graph, box));
    draw_text(out, graph, box, buffer_str(&shown));
}

/* Threads often have one name, so it is the name that is cut and not the id. */
void time_axis_draw_thread(struct buffer *out, const struct graph *graph, struct box box,
                           uint32_t index)
{
    const struct timeline_thread *thread = &graph->rows->timeline->threads.items[index];
    SCOPED_BUFFER(name);
    SCOPED_BUFFER(id);
    SCOPED_BUFFER(shown);
    xml_decode(&graph->xml, &name, thread->name.len ? thread->name : STR("thread"));
    if (thread->has_tid)
        buffer_printf(&id, " %d", thread->tid);
    size_t columns = columns_in(graph, box);
    label_add_start(&shown, buffer_str(&name), columns > id.len ? columns - id.len : 0);
    buffer_add_str(&shown, buffer_str(&id));
    time_axis_draw_label(out, graph, box, buffer_str(&shown));
}

/* Leaves out the date, or the milliseconds, of 2026-03-01 13:30:05.240. */
static void add_time_of_day(struct buffer *out, uint64_t date_ns, bool with_date, bool with_ms)
{
    SCOPED_BUFFER(whole);
    date_print_utc(&whole, date_ns);
    struct str time = buffer_str(&whole);
    struct str date = str_take_until(&time, 'T');
    if (with_date)
        buffer_printf(out, "%.*s ", STR_ARG(date));
    buffer_add_str(out, str_head(time, strlen(with_ms ? "13:30:05.240" : "13:30:05")));
}

void time_axis_add_start(struct buffer *out, const struct timeline *timeline)
{
    add_time_of_day(out, timeline->start.date_ns, true, true);
    buffer_add_text(out, " UTC");
}

/* The shortest round time that is no less than `least_ns`. */
static uint64_t round_step(double least_ns)
{
    static const uint64_t milliseconds[] = {1, 2, 5, 10, 20, 50, 100, 200, 500};
    static const uint64_t sixtieths[] = {1, 2, 5, 10, 15, 30};
    for (size_t i = 0; i < COUNT_OF(milliseconds); i++)
        if ((double)(milliseconds[i] * NS_PER_MS) >= least_ns)
            return milliseconds[i] * NS_PER_MS;
    for (uint64_t unit_ns = NS_PER_S; unit_ns < NS_PER_HOUR; unit_ns *= 60)
        for (size_t i = 0; i < COUNT_OF(sixtieths); i++)
            if ((double)(sixtieths[i] * unit_ns) >= least_ns)
                return sixtieths[i] * unit_ns;
    return (uint64_t)ceil(least_ns / (double)NS_PER_HOUR) * NS_PER_HOUR;
}

static void add_tick_text(struct buffer *out, const struct timeline *timeline, uint64_t time_ns,
                          uint64_t step_ns)
{
    bool in_hours = step_ns >= NS_PER_HOUR, in_minutes = step_ns >= NS_PER_MINUTE;
    uint64_t unit_ns = in_hours ? NS_PER_HOUR : in_minutes ? NS_PER_MINUTE : NS_PER_S;
    weight_print(out, weight_of(time_ns) / unit_ns, true);
    buffer_add_text(out, in_hours ? " h" : in_minutes ? " min" : " s");
    if (!timeline->start.has_date)
        return;
    buffer_add_text(out, DOT);
    add_time_of_day(out, timeline->start.date_ns + time_ns, false, !in_minutes);
    buffer_add_text(out, time_ns ? "" : " UTC");
}

double time_axis_height(const struct graph *graph)
{
    return ceil(graph->options->font_size * 1.25);
}

void time_axis_draw(struct buffer *out, const struct graph *graph, struct box box)
{
    const struct timeline *timeline = graph->rows->timeline;
    const double fewest_pixels = 40;
    double length_ns = (double)timeline_length_ns(timeline);
    double room =
        column_width(graph) * (timeline->start.has_date ? DATED_TICK_COLUMNS : TICK_COLUMNS);
    uint64_t step_ns = round_step(length_ns * fmin(1, fmax(room, fewest_pixels) / box.width));

    SCOPED_BUFFER(lines);
    SCOPED_BUFFER(text);
    for (uint64_t time_ns = 0; time_ns < timeline_length_ns(timeline); time_ns += step_ns) {
        double x = box.x + box.width * (double)time_ns / length_ns;
        buffer_printf(&lines, "M%.1f %.1fv%.1f", x, box.y, box.height);
        text.len = 0;
        add_tick_text(&text, timeline, time_ns, step_ns);
        struct box label = {x + TICK_INSET, box.y, box.x + box.width - x - TICK_INSET,
                            time_axis_height(graph)};
        if (text_columns(buffer_str(&text)) <= columns_in(graph, label))
            draw_text(out, graph, label, buffer_str(&text));
    }
    buffer_printf(out, "<path class=\"rule\" d=\"%s\"/>\n", buffer_cstr(&lines));
}
