/* Where the frames of the picture go, and which of them are drawn at all. */
#pragma once

#include "flame/slivers.h"
#include "flame/strip.h"

#define LAYOUT_MARGIN 10.0

struct placed_frame {
    uint32_t node;
    uint32_t lane, row;
    double x, width;
};

/* Any graph but a chart with lanes has one, and only that one has the root in its row 0. */
struct placed_lane {
    size_t rows;
    double top; /* of its rows */
};

struct layout {
    ARRAY(struct placed_frame) frames;
    struct slivers slivers;
    ARRAY(struct placed_lane) lanes;
    size_t rows_left_out; /* of thin towers, which would make most of the page empty */

    struct strip strip;  /* of a timeline, unless the graph has lanes */
    struct box timeline; /* what the strip or the lanes' axis fills */
    double height;
};

void layout_init(struct layout *layout, const struct graph *graph);
void layout_deinit(struct layout *layout);

static inline bool layout_has_row(const struct layout *layout, uint32_t lane, uint32_t row)
{
    return row < layout->lanes.items[lane].rows;
}

double layout_row_top(const struct layout *layout, const struct graph *graph, uint32_t lane,
                      uint32_t row);
/* Where a lane has its name. */
struct box layout_lane_heading(const struct layout *layout, const struct graph *graph,
                               uint32_t lane);
