#include "flame/payload_timeline.h"

#include "flame/digits.h"

/* `keys_per_thread` is 0 if the cells are all of one thread, and their keys leave it out. */
static void add_cells(struct buffer *out, struct cell_range cells, uint64_t keys_per_thread,
                      weight_t step)
{
    uint64_t previous = 0;
    digits_add(out, cells.count);
    for (size_t i = 0; i < cells.count; i++) {
        const struct cell *cell = &cells.items[i];
        uint64_t key = cell_thread(cell) * keys_per_thread + cell_slice(cell);
        bool has_weight = weight_of(cell->weight) != step;
        digits_add(out, 2 * (key - previous) + has_weight);
        if (has_weight)
            digits_add(out, weight_of(cell->weight) / step);
        previous = key;
    }
}

void payload_timeline_add_cells(struct buffer *out, const struct timeline *timeline, uint32_t row,
                                weight_t step)
{
    add_cells(out, timeline_cells_of(timeline, row), timeline->slices, step);
}

static void add_time_attribute(struct buffer *out, const char *name, int64_t time_ns,
                               uint64_t unit_ns)
{
    buffer_printf(out, " %s=\"%s", name, time_ns < 0 ? "-" : "");
    weight_print(out, weight_of(time_ns < 0 ? -(uint64_t)time_ns : (uint64_t)time_ns) / unit_ns,
                 false);
    buffer_add_char(out, '"');
}

static void add_thread(struct buffer *out, const struct graph *graph, uint32_t index, weight_t step)
{
    const struct timeline *timeline = graph->rows->timeline;
    const struct timeline_thread *thread = &timeline->threads.items[index];
    SCOPED_BUFFER(name);
    xml_decode(&graph->xml, &name, thread->name);
    buffer_add_text(out, "<thread");
    xml_add_attribute(&graph->xml, out, "name", buffer_str(&name));
    if (thread->has_pid)
        buffer_printf(out, " pid=\"%d\"", thread->pid);
    if (thread->has_tid)
        buffer_printf(out, " tid=\"%d\"", thread->tid);
    buffer_add_char(out, '>');
    if (timeline->beat_ns)
        add_cells(out, timeline_activity_of(timeline, index), 0, step);
    buffer_add_text(out, "</thread>\n");
}

void payload_timeline_write(const struct graph *graph, weight_t step, struct writer *out)
{
    const struct timeline *timeline = graph->rows->timeline;
    struct buffer *text = &out->buffer;
    buffer_printf(text, "<timeline slices=\"%u\" slice=\"%ju\"", timeline->slices,
                  (uintmax_t)timeline->slice_ns);
    add_time_attribute(text, "time", timeline->start.time_ns, NS_PER_S);
    if (timeline->start.has_date)
        add_time_attribute(text, "date", (int64_t)timeline->start.date_ns, NS_PER_MS);
    buffer_printf(text, " by-thread=\"%d\"", timeline->by_thread);
    if (timeline->beat_ns)
        buffer_printf(text, " beat=\"%ju\"", (uintmax_t)timeline->beat_ns);
    if (graph->lanes)
        buffer_printf(text, " lanes=\"%u\"", graph->lanes);
    buffer_add_text(text, ">\n");
    for (uint32_t thread = 0; thread < timeline->threads.count; thread++) {
        add_thread(text, graph, thread, step);
        writer_drain(out);
    }
    buffer_add_text(text, "</timeline>\n");
}
