/* The times and the threads' names that the picture has beside a timeline. */
#pragma once

#include "flame/graph.h"

/* Its letters are this much smaller than those of frames. */
#define SMALL_TEXT 0.85

struct box {
    double x, y, width, height;
};

/* How much of the top of its box the axis fills with text. */
double time_axis_height(const struct graph *graph);
/* Round times from the start along the top of `box`, each with a line down to the bottom. */
void time_axis_draw(struct buffer *out, const struct graph *graph, struct box box);
/* "2026-03-01 13:30:05.240 UTC", of a timeline that has a date. */
void time_axis_add_start(struct buffer *out, const struct timeline *timeline);

/* Small, faint text at the left of the box, cut to fit it. */
void time_axis_draw_label(struct buffer *out, const struct graph *graph, struct box box,
                          struct str text);
/* Such a label with a thread's name and id. */
void time_axis_draw_thread(struct buffer *out, const struct graph *graph, struct box box,
                           uint32_t index);
