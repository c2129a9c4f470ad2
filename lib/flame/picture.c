#include "flame/picture.h"

#include "base/text.h"
#include "flame/label.h"

#include <math.h>

#define MARGIN 10.0
#define LABEL_INSET 3.0
/* A row is sparse if frames cover less of it than this. The first rows stay even so. */
#define SPARSE_ROW 0.04
/* The viewer starts only once the picture is parsed, so a crowded one omits thin frames. */
#define MIN_WIDTH_IF_CROWDED 0.3
enum {
    ROWS_ALWAYS_KEPT = 40,
    CROWDED_FRAMES = 10000
};

static void place_frames(struct picture *picture, const struct graph *graph, double min_width)
{
    const struct flame_options *options = graph->options;
    double span = options->width - 2 * MARGIN;
    double scale = span / graph_width(graph, TREE_ROOT);
    double least = options->min_width_is_percent ? span * min_width / 100 : min_width;
    /* Neither rounding nor a frame of no weight may decide what is drawn. */
    least = fmax(least * (1 - 1e-9), 1e-300);

    ARRAY(double) next_x = {0}; /* by depth */
    array_push(&next_x, MARGIN);
    struct tree_walk walk = {0};
    bool shown;
    do {
        double width = walk.depth ? graph_width(graph, walk.node) * scale : span;
        double x = next_x.items[walk.depth];
        next_x.items[walk.depth] += width;
        shown = !walk.depth ||
                (width >= least && graph->tree->nodes.items[walk.node].name != TREE_OWN_TIME);
        if (shown) {
            array_push(&picture->frames, (struct placed_frame){walk.node, walk.depth, x, width});
            array_extend_zeroed(&next_x, (size_t)walk.depth + 2);
            next_x.items[walk.depth + 1] = x;
        }
    } while (tree_walk_next(graph->tree, &walk, shown));
    picture->rows = next_x.count - 1;
    array_deinit(&next_x);
}

static void leave_out_sparse_rows(struct picture *picture, const struct graph *graph)
{
    double *covered = memory_zeroed(picture->rows, sizeof *covered);
    array_each (frame, &picture->frames)
        covered[frame->depth] += frame->width;
    while (picture->rows > ROWS_ALWAYS_KEPT &&
           covered[picture->rows - 1] < SPARSE_ROW * graph->options->width) {
        picture->rows--;
        picture->rows_left_out++;
    }
    free(covered);
}

void picture_lay_out(struct picture *picture, const struct graph *graph)
{
    const struct flame_options *options = graph->options;
    *picture = (struct picture){0};
    place_frames(picture, graph, options->min_width);
    if (!options->min_width_is_given && picture->frames.count > CROWDED_FRAMES) {
        picture->frames.count = 0;
        place_frames(picture, graph, MIN_WIDTH_IF_CROWDED);
    }
    if (!options->min_width_is_given)
        leave_out_sparse_rows(picture, graph);
    picture->top = ceil(options->font_size * (graph->subtitle.len ? 4.75 : 3.25));
    picture->height =
        ceil(picture->top + (double)picture->rows * options->row_height + options->font_size * 2.5);
}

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
    add_text(out, graph, MARGIN, y, text);
    buffer_add_char(out, '\n');
}

static void draw_captions(const struct picture *picture, const struct graph *graph,
                          struct buffer *out)
{
    double size = graph->options->font_size;
    SCOPED_BUFFER(footer);
    buffer_add_str(&footer, graph->footer);
    if (picture->rows_left_out)
        buffer_printf(&footer, "%s%zu more row%s of thin frames when opened in a browser",
                      footer.len ? " \xc2\xb7 " : "", picture->rows_left_out,
                      text_plural(picture->rows_left_out));
    /* A command line can be of any length. A letter of the title takes this much more room. */
    const double title_scale = 1.5;
    SCOPED_BUFFER(title);
    double room = (graph->options->width - 2 * MARGIN) / title_scale;
    label_add_start(&title, graph->title,
                    graph->options->title ? SIZE_MAX : columns_in(graph->options, room));
    draw_caption(out, graph, "title", size * 2, buffer_str(&title));
    draw_caption(out, graph, "subtitle", size * 3.5, graph->subtitle);
    draw_caption(out, graph, "footer", picture->height - size * 0.85, buffer_str(&footer));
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

static void draw_box(struct buffer *out, const struct graph *graph,
                     const struct placed_frame *frame, double y, uint32_t colour)
{
    /* A thin gap between neighbours, where that leaves enough to see. */
    const double gap = 0.5;
    const double least_with_gap = 2;
    double height = graph->options->row_height;
    if (graph->differential)
        colour = palette_change_colour(
            graph->largest_change > 0 ? graph_change(graph, frame->node) / graph->largest_change
                                      : 0);
    buffer_add_text(out, has_vanished(graph, frame->node) ? "<rect class=\"vanished\"" : "<rect");
    xml_add_number_attribute(out, "x", frame->x);
    xml_add_number_attribute(out, "y", y);
    xml_add_number_attribute(out, "width",
                             frame->width - (frame->width >= least_with_gap ? gap : 0));
    xml_add_number_attribute(out, "height", height > least_with_gap ? height - 1 : height);
    buffer_printf(out, " fill=\"#%06x\"%s/>", colour,
                  frame->width >= 2 * least_with_gap ? " rx=\"2\"" : "");
}

static void draw_frame(const struct picture *picture, const struct graph *graph,
                       const struct placed_frame *frame, struct buffer *out, struct buffer *scratch)
{
    static const struct graph_name root = {{{"all", 3}, {"all", 3}}, COLOUR_ROOT};
    const struct flame_options *options = graph->options;
    const struct graph_name *name =
        frame->depth ? &graph->names[graph->tree->nodes.items[frame->node].name] : &root;
    const struct name_attributes *attributes = name->attributes;
    size_t row = options->inverted ? frame->depth : picture->rows - 1 - frame->depth;
    double y = picture->top + (double)row * options->row_height;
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

void picture_draw(const struct picture *picture, const struct graph *graph, struct writer *out)
{
    SCOPED_BUFFER(scratch);
    buffer_add_text(&out->buffer, "<g id=\"picture\">\n");
    draw_captions(picture, graph, &out->buffer);
    buffer_add_text(&out->buffer, "<g id=\"frames\">\n");
    array_each (frame, &picture->frames) {
        if (frame->depth < picture->rows)
            draw_frame(picture, graph, frame, &out->buffer, &scratch);
        writer_drain(out);
    }
    buffer_add_text(&out->buffer, "</g>\n</g>\n");
}

void picture_deinit(struct picture *picture)
{
    array_deinit(&picture->frames);
}
