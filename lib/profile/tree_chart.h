/*
 * A flame chart with a lane for each thread, made from a timeline.
 *
 * It is an ordered tree, whose root has the frames of lane 0, then those of lane 1, and so on. Each
 * node has a *span* of time besides its weight. Idle time is a gap under the root, with a span and
 * no weight. The spans of each lane add up to the length of the timeline, and a gap ends it, so no
 * frame reaches into the next.
 *
 * Where weights are time, a frame's span is its weight, unless a slice has more of it than it has
 * room for. Then, and for other weights, the stacks of a slice share it in proportion.
 */
#pragma once

#include "profile/measure.h"
#include "profile/tree_rows.h"

struct tree_chart_result {
    uint32_t lanes;
    bool met_limit;
};

/*
 * Replaces a finished, unordered tree, whose rows have a timeline, with the chart, and the rows
 * with one for each stretch of a stack. The timeline's slices are doubled until about `node_limit`
 * nodes will do or there is only one, and also if they are too short for weights that are not time.
 * Some may be added, for the last samples to fit.
 */
struct tree_chart_result tree_chart_lay_out(struct tree *tree, struct tree_rows *rows,
                                            const struct measure *measure, size_t node_limit);

/* A chart is never differential, so the tree's old weights are its spans, in nanoseconds. */
static inline weight_t tree_chart_span(const struct tree *tree, uint32_t node)
{
    return tree_old_total(tree, node);
}
