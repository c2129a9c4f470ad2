/* A tree with all that drawing it needs worked out: names, colours, widths and words. */
#pragma once

#include "base/writer.h"
#include "flame/attributes.h"
#include "flame/label.h"
#include "flame/options.h"
#include "profile/summary.h"
#include "profile/tree_chart.h"

/* Stands between the parts of a caption. */
#define DOT " \xc2\xb7 "

/* Its text is printable UTF-8, without the mark. */
struct graph_name {
    struct label label;
    uint32_t colour;
    char mark; /* the letter of _[k] and the like, or 0; an interpreted function has 'j' */
    const struct name_attributes *attributes; /* or NULL */
};

struct graph {
    const struct flame_options *options;
    struct tree *tree;
    struct tree_rows *rows; /* finished; empty if the tree says all that is known */
    struct xml xml;
    struct attributes attributes;
    struct arena arena;
    struct graph_name *names; /* by name id; zeroed for those that no frame has */

    weight_t whole;       /* what 100% is */
    bool is_time;         /* weights are nanoseconds */
    bool is_size;         /* or bytes */
    double period;        /* the mean weight of a sample that is a point in time; else 0 */
    uint64_t recorded_ns; /* the time of day by which the recording had begun; 0 if unknown */
    struct str unit;
    enum palette palette;
    struct str title, subtitle, footer;

    uint32_t lanes; /* of a chart that is made from a timeline; otherwise 0 */

    bool differential;
    double *widths;        /* by node, if differential: its total and what has vanished below it */
    double vanished_scale; /* from an old total to a width */
    double largest_change;
    double old_scale; /* as in struct measure; but NAN too if it cannot be undone */
};

/* Takes a finished tree, which it may prune, widen or make lanes of. Call graph_deinit() even on
 * failure. */
MUST_CHECK bool graph_init(struct graph *graph, struct tree *tree, struct tree_rows *rows,
                           const struct profile_summary *summary,
                           const struct flame_options *options, struct error *error);
void graph_deinit(struct graph *graph);

/* In the tree's own unit, or in a chart with lanes in nanoseconds. */
static inline double graph_width(const struct graph *graph, uint32_t node)
{
    if (graph->lanes)
        return weight_value(tree_chart_span(graph->tree, node));
    return graph->widths ? graph->widths[node] : weight_value(graph->tree->totals.items[node]);
}

static inline double graph_change(const struct graph *graph, uint32_t node)
{
    double change = weight_value(graph->tree->totals.items[node]) -
                    weight_value(tree_old_total(graph->tree, node));
    return graph->options->negate ? -change : change;
}

/* Appends "1,234 samples", "612 ms" or "1.2 GB". */
void graph_add_amount(struct buffer *out, const struct graph *graph, weight_t weight);
/* The user's bytes as printable UTF-8, kept as long as the graph. */
struct str graph_text(struct graph *graph, struct str bytes);
