/*
 * The whole tree in about five bytes a frame, for the viewer; viewer/profile.js reads it.
 * Numbers are as in flame/digits.h. Source lines and a timeline add to it: flame/payload_rows.h.
 *
 * <names>: a line for each name, in bytewise order. Its colour; the letter of its mark, or '-';
 * how many ASCII characters it shares with the name before; the length of each scope of its brief
 * form, then 0; the rest of the name; and, after a tab, the brief form if that differs.
 *
 * <nodes>: each before its children. Its name's line counted from 1, or 0 for the root or a gap in
 * a flame chart; 4 times the levels gone back up, plus 1 if its own weight follows, plus 2 if its
 * own old weight does. Weights are multiples of the attribute `step`.
 *
 * The attribute `ordered` marks a flame chart, and `period` is the mean weight of a sample, if
 * samples are points in time. With `time` weights are nanoseconds, and with `size` bytes.
 */
#pragma once

#include "flame/graph.h"

/* Another thread may spell the nodes from now on, so leave the graph's tree as it is. */
struct payload *payload_begin(struct graph *graph);
/* Writes the payload, and frees it. */
void payload_finish(struct payload *payload, struct writer *out);
