/*
 * The part of the payload that keeps the input's stacks apart, if they have source lines or a
 * timeline. A differential graph has none of it. The attributes `stacks` and `places` count the
 * rows and the places.
 *
 * <stacks>: a row for each distinct stack, in the order of their nodes.
 *   1. The index in <nodes> of the node whose own weight it is, less that of the row before.
 *   2. Its weight.
 *   3. If there are places: how many it shares, from the root, with the row before; how many
 *      more follow; and those. Each named node on the way down to its node has one; 0 is no line.
 *   4. If there is a timeline: its cells, as in flame/payload_timeline.h.
 *
 * <files>: a line for each path, counted from 0.
 * <places>: for each place, counted from 1 and sorted by path and line, its file and its line.
 */
#pragma once

#include "flame/graph.h"

/* The largest step that divides every weight in them, or 0. */
weight_t payload_rows_step(const struct tree_rows *rows);
/* Appends the attributes. */
void payload_rows_add_counts(const struct tree_rows *rows, struct buffer *out);
void payload_rows_write(const struct graph *graph, weight_t step, struct writer *out);
