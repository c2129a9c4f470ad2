#include "flame/svg.h"

#include "base/embed.h"
#include "flame/payload.h"
#include "flame/picture.h"

#define DEFAULT_FONT "Verdana, 'DejaVu Sans', sans-serif"

EMBED(viewer_script, GENERATED "/viewer.js");
EMBED(viewer_style, GENERATED "/viewer.css");
/* For source lines and time. */
EMBED(viewer_rows_script, GENERATED "/viewer_rows.js");
EMBED(viewer_rows_style, GENERATED "/viewer_rows.css");

static void write_root(struct graph *graph, double height, struct background background,
                       struct buffer *out)
{
    const struct flame_options *options = graph->options;
    const char *theme = colour_is_dark(background.top) ? "dark" : "light";
    buffer_printf(out, "<?xml version=\"1.0\" encoding=\"%s\"?>\n",
                  graph->xml.converts ? options->encoding : "UTF-8");
    buffer_printf(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" "
        "class=\"%s\" width=\"%.0f\" height=\"%.0f\" viewBox=\"0 0 %.0f %.0f\" font-size=\"%g\"",
        background.is_given ? theme : "auto", options->width, height, options->width, height,
        options->font_size);
    xml_add_attribute(&graph->xml, out, "font-family",
                      graph_text(graph, str_from(options->font ? options->font : DEFAULT_FONT)));
    buffer_add_text(out, ">\n");
    if (options->notes) {
        buffer_add_text(out, "<desc>");
        xml_add_text(&graph->xml, out, graph_text(graph, str_from(options->notes)));
        buffer_add_text(out, "</desc>\n");
    }
}

static void write_page(struct background background, bool has_rows, struct buffer *out)
{
    buffer_printf(out, "<style><![CDATA[\n%s%s]]></style>\n", viewer_style,
                  has_rows ? viewer_rows_style : "");
    buffer_printf(out,
                  "<linearGradient id=\"paper\" x2=\"0\" y2=\"1\"><stop stop-color=\"#%06x\"/>"
                  "<stop offset=\"1\" stop-color=\"#%06x\"/></linearGradient>\n"
                  "<rect id=\"page\" width=\"100%%\" height=\"100%%\" fill=\"url(#paper)\"/>\n",
                  background.top, background.bottom);
}

/*
 * Where the viewer cannot run, a window that is too low for the picture opens at its root. A page
 * opens where its lines start, and in this writing mode that is the bottom.
 */
static void write_opening_at_root(double height, struct buffer *out)
{
    buffer_printf(out,
                  "<style>@media (scripting: none) and (max-height: %.0fpx) {\n"
                  ":root { writing-mode: vertical-lr; direction: rtl }\n"
                  "#picture { writing-mode: horizontal-tb; direction: ltr }\n}</style>\n",
                  height - 1);
}

static void write_document(struct graph *graph, struct writer *out)
{
    const struct flame_options *options = graph->options;
    struct background background =
        options->background.is_given ? options->background : background_of_palette(graph->palette);
    bool has_rows = graph->rows->all.count > 0;
    struct payload *payload = payload_begin(graph);
    struct layout layout;
    layout_init(&layout, graph);
    write_root(graph, layout.height, background, &out->buffer);
    write_page(background, has_rows, &out->buffer);
    if (!options->inverted)
        write_opening_at_root(layout.height, &out->buffer);
    picture_draw(&layout, graph, out);
    layout_deinit(&layout);
    payload_finish(payload, out);
    buffer_printf(&out->buffer,
                  "<script><![CDATA[\n(() => {\n\"use strict\";\n%s%s})();\n]]></script>\n</svg>\n",
                  has_rows ? viewer_rows_script : "", viewer_script);
}

bool flame_write_svg(struct tree *tree, struct tree_rows *rows,
                     const struct profile_summary *summary, const struct flame_options *options,
                     struct writer *out, struct error *error)
{
    if (!tree->totals.items[TREE_ROOT] && !tree_old_total(tree, TREE_ROOT))
        return fail(error, summary->total || summary->old_total
                               ? "no stack goes through a function given with --base"
                               : "nothing to draw: every count is 0");
    struct graph graph;
    bool ok = graph_init(&graph, tree, rows, summary, options, error);
    if (ok)
        write_document(&graph, out);
    graph_deinit(&graph);
    return ok;
}
