/* The call graphs that perf report draws under its rows. */
#pragma once

#include "base/writer.h"
#include "report/report.h"

#define GRAPH_TYPE_NAMES "none graph fractal flat folded"
enum graph_type {
    GRAPH_NONE,
    GRAPH_ABSOLUTE,
    GRAPH_FRACTAL,
    GRAPH_FLAT,
    GRAPH_FOLDED
};

#define GRAPH_VALUE_NAMES "percent period count"
enum graph_value {
    GRAPH_PERCENT,
    GRAPH_PERIOD,
    GRAPH_COUNT
};

struct graph_style {
    enum graph_type type;
    enum graph_value value; /* what a branch is labelled with */
    double threshold;       /* in percent */
    bool from_callee;       /* from the function to its callers */
    bool children; /* a row stands for all stacks through it, not only those that end in it */
};

/* The section must be tallied, and it and the style must outlive the graphs. */
struct call_graphs *call_graphs_create(const struct report *report, const struct section *section,
                                       const struct graph_style *style);
void call_graphs_destroy(struct call_graphs *graphs);

void call_graphs_print(struct call_graphs *graphs, uint32_t row, struct writer *out);
