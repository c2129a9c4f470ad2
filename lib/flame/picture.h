/* The picture that shows where scripts do not run. */
#pragma once

#include "flame/graph.h"

struct placed_frame {
    uint32_t node, depth;
    double x, width;
};

struct picture {
    ARRAY(struct placed_frame) frames;
    size_t rows;
    size_t rows_left_out; /* of thin towers, which would make most of the page empty */
    double top, height;   /* where the rows start, and that of the whole picture */
};

void picture_lay_out(struct picture *picture, const struct graph *graph);
void picture_draw(const struct picture *picture, const struct graph *graph, struct writer *out);
void picture_deinit(struct picture *picture);
