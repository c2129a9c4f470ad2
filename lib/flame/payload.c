#include "flame/payload.h"

#include "base/scan.h"
#include "base/side_task.h"
#include "base/text.h"
#include "flame/digits.h"
#include "flame/excerpts.h"
#include "flame/payload_rows.h"

#define NODES_WORTH_A_THREAD 20000

enum {
    HAS_WEIGHT = 1,
    HAS_OLD_WEIGHT = 2
};

struct payload {
    struct graph *graph;
    size_t node_count;
    weight_t step; /* divides every weight */
    const uint32_t *sorted_names;
    uint32_t *lines; /* by name id; 0 for a name that no frame has */
    struct side_task task;
    struct writer nodes; /* the task's result */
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

static void write_names(const struct payload *payload, struct writer *out)
{
    const struct graph *graph = payload->graph;
    SCOPED_BUFFER(text);
    struct str previous = STR("");
    for (uint32_t i = 0; i < interner_count(&graph->tree->names); i++) {
        uint32_t id = payload->sorted_names[i];
        const struct graph_name *name = &graph->names[id];
        if (!payload->lines[id])
            continue;
        add_name(&text, name, previous);
        previous = name->label.text;
        if (name->attributes)
            write_attributes(graph, name->attributes, payload->lines[id], &out->buffer);
        digits_drain("names", &text, &graph->xml, out);
    }
    digits_flush("names", &text, &graph->xml, out);
}

static inline void survey_node(struct payload *payload, uint32_t node)
{
    const struct tree *tree = payload->graph->tree;
    uint32_t name = tree->nodes.items[node].name;
    if (name != TREE_OWN_TIME)
        payload->lines[name] = true;
    payload->step = digits_common_step(payload->step, tree->totals.items[node]);
    if (tree->old_totals.count && !payload->graph->lanes)
        payload->step = digits_common_step(payload->step, tree_old_total(tree, node));
    payload->node_count++;
}

/* Finds what the viewer must know of the whole tree before it reads the nodes. */
static void survey_tree(struct payload *payload)
{
    const struct tree *tree = payload->graph->tree;
    payload->step = payload_rows_step(payload->graph->rows);
    if (tree->has_unlinked_nodes) {
        struct tree_walk walk = {0};
        do
            survey_node(payload, walk.node);
        while (tree_walk_next(tree, &walk, true));
    } else {
        for (uint32_t node = 0; node < tree->nodes.count; node++)
            survey_node(payload, node);
    }
    payload->step = payload->step ? payload->step : WEIGHT_ONE;
}

/* Those that survey_tree() has marked. */
static void number_names(struct payload *payload)
{
    const struct interner *names = &payload->graph->tree->names;
    payload->sorted_names = tree_sorted_names(payload->graph->tree);
    for (uint32_t i = 0, line = 0; i < interner_count(names); i++)
        if (payload->lines[payload->sorted_names[i]])
            payload->lines[payload->sorted_names[i]] = ++line;
}

static void *write_nodes(void *context)
{
    struct payload *payload = context;
    const struct graph *graph = payload->graph;
    const struct tree *tree = graph->tree;
    const uint32_t *lines = payload->lines;
    const weight_t step = payload->step;
    struct writer *out = &payload->nodes;
    SCOPED_BUFFER(text);
    struct tree_walk walk = {0};
    uint32_t child_depth = 0;
    do {
        uint32_t name = tree->nodes.items[walk.node].name;
        /* From sorted input the nodes are nearly in this order, but too seldom for the CPU to see.
         */
        scan_prefetch_after((struct str){(const char *)&tree->nodes.items[walk.node], 1});
        scan_prefetch_after((struct str){(const char *)&tree->totals.items[walk.node], 1});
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
    return NULL;
}

static void write_settings(const struct payload *payload, struct buffer *out)
{
    struct graph *graph = payload->graph;
    const struct flame_options *options = graph->options;
    const struct xml *xml = &graph->xml;
    buffer_printf(out, "<profile xmlns=\"urn:pflame\" nodes=\"%zu\" step=\"%.17g\" whole=\"%.17g\"",
                  payload->node_count, weight_value(payload->step) * options->factor,
                  (double)graph->whole / (double)payload->step);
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

struct payload *payload_begin(struct graph *graph)
{
    struct payload *payload = memory_new(struct payload);
    payload->graph = graph;
    payload->lines = memory_zeroed(interner_count(&graph->tree->names), sizeof *payload->lines);
    payload->nodes.fd = -1;
    survey_tree(payload);
    number_names(payload);
    side_task_start(&payload->task, write_nodes, payload,
                    payload->node_count >= NODES_WORTH_A_THREAD);
    return payload;
}

void payload_finish(struct payload *payload, struct writer *out)
{
    struct graph *graph = payload->graph;
    buffer_add_text(&out->buffer, "<metadata>\n");
    write_settings(payload, &out->buffer);
    write_names(payload, out);
    side_task_finish(&payload->task);
    writer_write(out, buffer_str(&payload->nodes.buffer));
    payload_rows_write(graph, payload->step, out);
    if (graph->options->embeds_source)
        excerpts_write(graph, out);
    buffer_add_text(&out->buffer, "</profile>\n</metadata>\n");

    writer_abandon(&payload->nodes);
    free(payload->lines);
    free(payload);
}
