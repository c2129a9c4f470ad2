/* The strip above the frames: activity over time, in all threads and in each busy one. */
#pragma once

#include "flame/time_axis.h"

enum {
    STRIP_MOST_LANES = 8
};

struct strip {
    uint32_t threads[STRIP_MOST_LANES]; /* in order of appearance */
    size_t lanes;
    double height;
};

void strip_lay_out(struct strip *strip, const struct graph *graph);
void strip_draw(const struct strip *strip, const struct graph *graph, struct box box,
                struct buffer *out);
