#include "flame/payload_rows.h"

#include "flame/digits.h"
#include "flame/payload_timeline.h"

weight_t payload_rows_step(const struct tree_rows *rows)
{
    weight_t step = rows->timeline ? weight_of(rows->timeline->step) : 0;
    array_each (row, &rows->all)
        step = digits_common_step(step, row->weight);
    return step;
}

void payload_rows_add_counts(const struct tree_rows *rows, struct buffer *out)
{
    if (rows->all.count)
        buffer_printf(out, " stacks=\"%zu\" places=\"%zu\"", rows->all.count,
                      rows->places.all.count);
    if (rows->timeline)
        buffer_printf(out, " cells=\"%zu\"", rows->timeline->cells.count);
}

static void add_route(struct buffer *out, struct tree_route route, struct tree_route previous)
{
    size_t shared = tree_routes_shared(route, previous);
    digits_add(out, shared);
    digits_add(out, route.count - shared);
    for (size_t i = shared; i < route.count; i++)
        digits_add(out, route.places[i]);
}

static void write_stacks(const struct tree_rows *rows, weight_t step, struct writer *out)
{
    SCOPED_BUFFER(text);
    uint32_t position = 0;
    struct tree_route previous = {0};
    array_each (row, &rows->all) {
        struct tree_route route = tree_rows_route(rows, row);
        digits_add(&text, row->position - position);
        digits_add(&text, row->weight / step);
        if (rows->places.all.count)
            add_route(&text, route, previous);
        if (rows->timeline)
            payload_timeline_add_cells(&text, rows->timeline, (uint32_t)(row - rows->all.items),
                                       step);
        position = row->position;
        previous = route;
        digits_drain("stacks", &text, NULL, out);
    }
    digits_flush("stacks", &text, NULL, out);
}

static void write_places(const struct tree_places *places, const struct xml *xml,
                         struct writer *out)
{
    SCOPED_BUFFER(text);
    for (uint32_t file = 0; file < interner_count(&places->files); file++) {
        xml_decode(xml, &text, interner_text(&places->files, file));
        buffer_add_char(&text, '\n');
        digits_drain("files", &text, xml, out);
    }
    digits_flush("files", &text, xml, out);
    array_each (place, &places->all) {
        digits_add(&text, place->file);
        digits_add(&text, place->line);
        digits_drain("places", &text, NULL, out);
    }
    digits_flush("places", &text, NULL, out);
}

void payload_rows_write(const struct graph *graph, weight_t step, struct writer *out)
{
    const struct tree_rows *rows = graph->rows;
    if (rows->all.count)
        write_stacks(rows, step, out);
    if (rows->places.all.count)
        write_places(&rows->places, &graph->xml, out);
    if (rows->timeline)
        payload_timeline_write(graph, step, out);
}
