/*
 * The frames of a flame chart that are too thin to draw. Left blank, a run of them would look like
 * their caller's own time, so each row has them gathered, a stretch at a time, into slivers that
 * are as wide as they are together.
 */
#pragma once

#include "base/array.h"

struct sliver {
    uint32_t lane, row;
    double x, width;
};

struct open_sliver {
    size_t number; /* its index plus 1, or 0 if there is none */
    double stretch_end;
};

/* Set `stretch` and zero the rest. */
struct slivers {
    double stretch; /* in pixels */
    ARRAY(struct sliver) all;
    ARRAY(struct open_sliver) open; /* by row: the one that the next frame may join */
};

/* Frames of one lane and row must come from left to right. */
void slivers_add(struct slivers *slivers, struct sliver frame);
/* A frame that is drawn stands between those before it in its row and those after. */
void slivers_interrupt(struct slivers *slivers, uint32_t row);
void slivers_deinit(struct slivers *slivers);
