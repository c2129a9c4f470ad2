#include "flame/payload.h"

#include "base/scan.h"
#include "base/text.h"
#include "flame/digits.h"
#include "flame/excerpts.h"
#include "flame/payload_rows.h"

enum {
    HAS_WEIGHT = 1,
    HAS_OLD_WEIGHT = 2
};

static size_t count_characters(struct str text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += !text_is_continuation(text.ptr[i]);
    return count;
}

static void add_name(struct buffer *out, const struct graph_name *name, struct str previous)
{
    size_t common = scan_common_prefix(name->label.text, previous);
    size_t shared = 0;
    while (shared < common && (unsigned char)previous.ptr[shared] <= INT8_MAX)
        shared++;
    digits_add(out, name->colour);
    buffer_add_char(out, (char)(name->mark ? name->mark : '-'));
    digits_add(out, shared);

    /* Each length is at least 1, so a 0 ends them. */
    for (struct str outer = name->label.brief, inner;
         (inner = label_without_first_scope(&name->label, outer)).len; outer = inner)
        digits_add(out, count_characters(str_head(outer, outer.len - inner.len)));
    digits_add(out, 0);

    buffer_add_str(out, str_skip(name->label.text, shared));
    if (name->label.brief.len != name->label.text.len) {
        buffer_add_char(out, '\t');
        buffer_add_str(out, name->label.brief);
    }
    buffer_add_char(out, '\n');
}

static void write_attributes(const struct graph *graph, const struct name_attributes *attributes,
                             uint32_t line, struct buffer *out)
{
    buffer_printf(out, "<extra line=\"%u\"", line);
    xml_add_attribute(&graph->xml, out, "tooltip", attributes->title);
    buffer_printf(out, "><%s xmlns=\"http://www.w3.org/2000/svg\"",
                  attributes->is_link ? "a" : "g");
    buffer_add_str(out, attributes->markup);
    buffer_add_text(out, "/></extra>\n");
}

/* `lines` comes with a nonzero for each name in use, and leaves with their line numbers. */
static void write_names(const struct graph *graph, uint32_t *lines, struct writer *out)
{
    uint32_t *ids = interner_sorted_ids(&graph->tree->names);
    SCOPED_BUFFER(text);
    struct str previous = STR("");
    uint32_t line = 0;
    for (uint32_t i = 0; i < interner_count(&graph->tree->names); i++) {
        const struct graph_name *name = &graph->names[ids[i]];
        if (!lines[ids[i]])
            continue;
        lines[ids[i]] = ++line;
        add_name(&text, name, previous);
        previous = name->label.text;
        if (name->attributes)
            write_attributes(graph, name->attributes, line, &out->buffer);
        digits_drain("names", &text, &graph->xml, out);
    }
    digits_flush("names", &text, &graph->xml, out);
    free(ids);
}

/* What the viewer must know of the whole tree before it reads the nodes. */
struct survey {
    size_t nodes;
    weight_t step; /* divides every weight */
};

static struct survey survey_tree(const struct graph *graph, uint32_t *name_is_used)
{
    const struct tree *tree = graph->tree;
    struct survey survey = {.step = payload_rows_step(graph->rows)};
    struct tree_walk walk = {0};
    weight_t last = 0;
    do {
        uint32_t name = tree->nodes.items[walk.node].name;
        weight_t total = tree->totals.items[walk.node];
        if (name != TREE_OWN_TIME)
            name_is_used[name] = true;
        if (total != last)
            survey.step = digits_common_step(survey.step, last = total);
        if (tree->old_totals.count && !graph->lanes)
            survey.step = digits_common_step(survey.step, tree_old_total(tree, walk.node));
        survey.nodes++;
    } while (tree_walk_next(tree, &walk, true));
    survey.step = survey.step ? survey.step : WEIGHT_ONE;
    return survey;
}

static void write_nodes(const struct graph *graph, const uint32_t *lines, weight_t step,
                        struct writer *out)
{
    const struct tree *tree = graph->tree;
    SCOPED_BUFFER(text);
    struct tree_walk walk = {0};
    uint32_t child_depth = 0;
    do {
        uint32_t name = tree->nodes.items[walk.node].name;
        weight_t self = tree_self(tree, walk.node);
        weight_t old_self = tree->old_totals.count ? tree_old_self(tree, walk.node) : 0;
        digits_add(&text, name == TREE_OWN_TIME ? 0 : lines[name]);
        digits_add(&text, (child_depth - walk.depth) << 2 | (self ? HAS_WEIGHT : 0U) |
                              (old_self ? HAS_OLD_WEIGHT : 0U));
        if (self)
            digits_add(&text, self / step);
        if (old_self)
            digits_add(&text, old_self / (graph->lanes ? WEIGHT_ONE : step));
        child_depth = walk.depth + 1;
        digits_drain("nodes", &text, NULL, out);
    } while (tree_walk_next(tree, &walk, true));
    digits_flush("nodes", &text, NULL, out);
}

static void write_settings(struct graph *graph, struct survey survey, struct buffer *out)
{
    const struct flame_options *options = graph->options;
    const struct xml *xml = &graph->xml;
    buffer_printf(out, "<profile xmlns=\"urn:pflame\" nodes=\"%zu\" step=\"%.17g\" whole=\"%.17g\"",
                  survey.nodes, weight_value(survey.step) * options->factor,
                  (double)graph->whole / (double)survey.step);
    buffer_printf(
        out, " time=\"%d\" differential=\"%d\" negate=\"%d\" inverted=\"%d\" reversed=\"%d\"",
        graph->is_time, graph->differential, options->negate, options->inverted, options->reversed);
    buffer_printf(out, " row-height=\"%g\" font-size=\"%g\" font-width=\"%g\"", options->row_height,
                  options->font_size, options->font_width);
    if (graph->old_scale != 0)
        buffer_printf(out, " old-scale=\"%.17g\"", graph->old_scale);
    if (graph->is_size)
        buffer_add_text(out, " size=\"1\"");
    if (graph->tree->ordered)
        buffer_add_text(out, " ordered=\"1\"");
    if (graph->period > 0 && !graph->differential)
        buffer_printf(out, " period=\"%.17g\"", graph->period * options->factor);
    payload_rows_add_counts(graph->rows, out);
    if (options->min_width_is_given)
        buffer_printf(out, " min-%s=\"%g\"", options->min_width_is_percent ? "percent" : "pixels",
                      options->min_width);
    xml_add_attribute(xml, out, "unit", graph->unit);
    xml_add_attribute(
        xml, out, "name-type",
        graph_text(graph, str_from(options->name_type ? options->name_type : "Function:")));
    xml_add_attribute(xml, out, "title", graph->title);
    xml_add_attribute(xml, out, "subtitle", graph->subtitle);
    xml_add_attribute(xml, out, "footer", graph->footer);
    buffer_add_text(out, ">\n");
}

void payload_write(struct graph *graph, struct writer *out)
{
    uint32_t *lines = memory_zeroed(interner_count(&graph->tree->names), sizeof *lines);
    struct survey survey = survey_tree(graph, lines);
    buffer_add_text(&out->buffer, "<metadata>\n");
    write_settings(graph, survey, &out->buffer);
    write_names(graph, lines, out);
    write_nodes(graph, lines, survey.step, out);
    payload_rows_write(graph, survey.step, out);
    if (graph->options->embeds_source)
        excerpts_write(graph, out);
    buffer_add_text(&out->buffer, "</profile>\n</metadata>\n");
    free(lines);
}
