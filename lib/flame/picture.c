#include "flame/picture.h"

#include "base/text.h"
#include "flame/label.h"

#include <math.h>

#define LABEL_INSET 3.0
#define COLOUR_SLIVER 0xa89f94

static size_t columns_in(const struct flame_options *options, double width)
{
    return (size_t)fmax(0, width / (options->font_size * options->font_width));
}

static void add_text(struct buffer *out, const struct graph *graph, double x, double y,
                     struct str text)
{
    xml_add_number_attribute(out, "x", x);
    xml_add_number_attribute(out, "y", y);
    buffer_add_char(out, '>');
    xml_add_text(&graph->xml, out, text);
    buffer_add_text(out, "</text>");
}

static void draw_caption(struct buffer *out, const struct graph *graph, const char *id, double y,
                         struct str text)
{
    if (!text.len)
        return;
    buffer_printf(out, "<text id=\"%s\"", id);
    add_text(out, graph, LAYOUT_MARGIN, y, text);
    buffer_add_char(out, '\n');
}

static void add_footer(struct buffer *out, const struct layout *layout, const struct graph *graph)
{
    const struct timeline *timeline = graph->rows->timeline;
    buffer_add_str(out, graph->footer);
    if (timeline && timeline->start.has_date) {
        buffer_printf(out, "%sfrom ", out->len ? DOT : "");
        time_axis_add_start(out, timeline);
    }
    if (timeline && layout->strip.lanes && layout->strip.lanes < timeline->threads.count)
        buffer_printf(out, "%sonly the busiest threads have lanes", out->len ? DOT : "");
    if (layout->slivers.all.count)
        buffer_printf(out, "%sgrey is frames too thin to draw", out->len ? DOT : "");
    if (layout->rows_left_out)
        buffer_printf(out, "%s%zu more row%s of thin frames when opened in a browser",
                      out->len ? DOT : "", layout->rows_left_out,
                      text_plural(layout->rows_left_out));
}

static void draw_captions(const struct layout *layout, const struct graph *graph,
                          struct buffer *out)
{
    double size = graph->options->font_size;
    SCOPED_BUFFER(footer);
    add_footer(&footer, layout, graph);
    /* A command line can be of any length. A letter of the title takes this much more room. */
    const double title_scale = 1.5;
    SCOPED_BUFFER(title);
    double room = (graph->options->width - 2 * LAYOUT_MARGIN) / title_scale;
    label_add_start(&title, graph->title,
                    graph->options->title ? SIZE_MAX : columns_in(graph->options, room));
    draw_caption(out, graph, "title", size * 2, buffer_str(&title));
    draw_caption(out, graph, "subtitle", size * 3.5, graph->subtitle);
    draw_caption(out, graph, "footer", layout->height - size * 0.85, buffer_str(&footer));
}

static bool has_vanished(const struct graph *graph, uint32_t node)
{
    return graph->differential && !graph->tree->totals.items[node];
}

/* knead (612 ms, 60.12%) */
static void add_tooltip(struct buffer *out, const struct graph *graph, uint32_t node,
                        struct str name)
{
    weight_t total = graph->tree->totals.items[node];
    buffer_add_str(out, name);
    buffer_add_text(out, " (");
    graph_add_amount(out, graph, total);
    if (node == TREE_ROOT && total == graph->whole)
        buffer_add_text(out, ", 100%");
    else
        buffer_printf(out, ", %.2f%%", weight_share(total, graph->whole));
    if (graph->differential)
        buffer_printf(out, "; %+.2f%%",
                      100 * graph_change(graph, node) / weight_value(graph->whole) + 0.0);
    if (has_vanished(graph, node))
        buffer_add_text(out, graph->options->negate ? ", only in the first" : ", vanished");
    buffer_add_char(out, ')');
}

/* Rows have a gap between them, where that leaves enough to see. */
static double box_height(const struct graph *graph)
{
    double height = graph->options->row_height;
    return height > 2 ? height - 1 : height;
}

static void draw_box(struct buffer *out, const struct graph *graph,
                     const struct placed_frame *frame, double y, uint32_t colour)
{
    /* A thin gap between neighbours, where that leaves enough to see. */
    const double gap = 0.5;
    const double least_with_gap = 2;
    if (graph->differential)
        colour = palette_change_colour(
            graph->largest_change > 0 ? graph_change(graph, frame->node) / graph->largest_change
                                      : 0);
    buffer_add_text(out, has_vanished(graph, frame->node) ? "<rect class=\"vanished\"" : "<rect");
    xml_add_number_attribute(out, "x", frame->x);
    xml_add_number_attribute(out, "y", y);
    xml_add_number_attribute(out, "width",
                             frame->width - (frame->width >= least_with_gap ? gap : 0));
    xml_add_number_attribute(out, "height", box_height(graph));
    buffer_printf(out, " fill=\"#%06x\"%s/>", colour,
                  frame->width >= 2 * least_with_gap ? " rx=\"2\"" : "");
}

static void draw_frame(const struct layout *layout, const struct graph *graph,
                       const struct placed_frame *frame, struct buffer *out, struct buffer *scratch)
{
    static const struct graph_name root = {{{"all", 3}, {"all", 3}}, COLOUR_ROOT};
    const struct flame_options *options = graph->options;
    const struct graph_name *name = frame->node == TREE_ROOT
                                        ? &root
                                        : &graph->names[graph->tree->nodes.items[frame->node].name];
    const struct name_attributes *attributes = name->attributes;
    double y = layout_row_top(layout, graph, frame->lane, frame->row);
    bool is_link = attributes && attributes->is_link;

    buffer_add_text(out, is_link ? "<a" : "<g");
    buffer_add_str(out, attributes ? attributes->markup : STR(""));
    buffer_add_text(out, "><title>");
    scratch->len = 0;
    add_tooltip(scratch, graph, frame->node, name->label.text);
    xml_add_text(&graph->xml, out,
                 attributes && attributes->title.len ? attributes->title : buffer_str(scratch));
    buffer_add_text(out, "</title>");
    draw_box(out, graph, frame, y, name->colour);

    scratch->len = 0;
    label_add(scratch, &name->label, columns_in(options, frame->width - LABEL_INSET - 1));
    if (scratch->len) {
        const double half_letter_height = 0.35;
        buffer_add_text(out, "<text");
        add_text(out, graph, frame->x + LABEL_INSET,
                 y + (options->row_height - 1) / 2 + options->font_size * half_letter_height,
                 buffer_str(scratch));
    }
    buffer_add_text(out, is_link ? "</a>\n" : "</g>\n");
}

/* Each is a line as thick as a frame is high, which takes the fewest bytes. */
static void draw_slivers(const struct layout *layout, const struct graph *graph, struct buffer *out)
{
    if (!layout->slivers.all.count)
        return;
    buffer_printf(out,
                  "<path id=\"slivers\" fill=\"none\" stroke=\"#%06x\" stroke-width=\"%g\" d=\"",
                  COLOUR_SLIVER, box_height(graph));
    array_each (sliver, &layout->slivers.all) {
        if (!layout_has_row(layout, sliver->lane, sliver->row))
            continue;
        double y = layout_row_top(layout, graph, sliver->lane, sliver->row) + box_height(graph) / 2;
        buffer_printf(out, "M%.2f %.10gh%.2f", sliver->x, y, sliver->width);
    }
    buffer_add_text(out, "\"/>\n");
}

static void draw_lanes(const struct layout *layout, const struct graph *graph, struct buffer *out)
{
    buffer_add_text(out, "<g id=\"lanes\">\n");
    time_axis_draw(out, graph, layout->timeline);
    for (uint32_t lane = 0; lane < graph->lanes; lane++) {
        struct box heading = layout_lane_heading(layout, graph, lane);
        buffer_printf(out, "<path class=\"rule\" d=\"M%.1f %.1fh%.1f\"/>\n", heading.x,
                      heading.y + 0.5, heading.width);
        heading.x += LABEL_INSET;
        if (graph->rows->timeline->by_thread)
            time_axis_draw_thread(out, graph, heading, lane);
        else
            time_axis_draw_label(out, graph, heading, STR("all threads"));
    }
    buffer_add_text(out, "</g>\n");
}

void picture_draw(const struct layout *layout, const struct graph *graph, struct writer *out)
{
    SCOPED_BUFFER(scratch);
    buffer_add_text(&out->buffer, "<g id=\"picture\">\n");
    draw_captions(layout, graph, &out->buffer);
    if (graph->lanes)
        draw_lanes(layout, graph, &out->buffer);
    else if (graph->rows->timeline)
        strip_draw(&layout->strip, graph, layout->timeline, &out->buffer);
    draw_slivers(layout, graph, &out->buffer);
    buffer_add_text(&out->buffer, "<g id=\"frames\">\n");
    array_each (frame, &layout->frames) {
        if (layout_has_row(layout, frame->lane, frame->row))
            draw_frame(layout, graph, frame, &out->buffer, &scratch);
        writer_drain(out);
    }
    buffer_add_text(&out->buffer, "</g>\n</g>\n");
}
