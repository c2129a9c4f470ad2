/*
 * The part of the payload that says when each stack ran. The attribute `cells` counts the cells.
 *
 *     <timeline slices="3000" slice="10000000" time="812.2" date="1772371805240" by-thread="1">
 *     <thread name="worker" pid="4201" tid="4202"></thread>
 *     </timeline>
 *
 * `slice` is in nanoseconds. `time` and `date` are the start of slice 0, in seconds on the samples'
 * clock and in milliseconds since 1970. What is unknown is absent.
 *
 * Each row of <stacks> ends in its cells. A cell's key is its thread times `slices`, plus its
 * slice; the thread is counted from 0, and is always 0 unless `by-thread`. They are written as
 * their number, and then for each, in order of keys: twice its key less that of the one before,
 * plus 1 if its weight follows. Otherwise it weighs one step.
 *
 * If there is a `beat`, in nanoseconds, each <thread> has its activity written likewise, with the
 * beat as the key. `lanes` marks a chart with lanes (profile/tree_chart.h): there a node has its
 * own span, in nanoseconds, where a differential graph has its own old weight.
 */
#pragma once

#include "flame/graph.h"

void payload_timeline_add_cells(struct buffer *out, const struct timeline *timeline, uint32_t row,
                                weight_t step);
void payload_timeline_write(const struct graph *graph, weight_t step, struct writer *out);
