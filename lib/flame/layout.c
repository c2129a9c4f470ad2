#include "flame/layout.h"

#include <math.h>
#include <sys/param.h>

/* A row is sparse if frames cover less of it than this. The first rows stay even so. */
#define SPARSE_ROW 0.04
/* The viewer starts only once the picture is parsed, so a crowded one omits thin frames. */
#define MIN_WIDTH_IF_CROWDED 0.3
enum {
    ROWS_ALWAYS_KEPT = 40,
    CROWDED_FRAMES = 10000,
    MOST_SLIVERS = 40000,
};

/* A walk that places frames. */
struct placer {
    struct layout *layout;
    const struct graph *graph;
    double scale, least;  /* pixels for each unit of width; the narrowest frame that is drawn */
    bool gathers_thin;    /* into slivers */
    ARRAY(double) next_x; /* by depth */
    uint32_t lane;
    weight_t lane_filled;
};

static double full_width(const struct graph *graph)
{
    return graph->options->width - 2 * LAYOUT_MARGIN;
}

static weight_t lane_span(const struct graph *graph)
{
    return weight_of(timeline_length_ns(graph->rows->timeline));
}

/* Call it for each child of the root. */
static void follow_lanes(struct placer *placer, uint32_t node)
{
    const struct graph *graph = placer->graph;
    if (placer->lane_filled == lane_span(graph) && placer->lane + 1 < graph->lanes) {
        placer->lane++;
        placer->lane_filled = 0;
        placer->next_x.items[1] = LAYOUT_MARGIN;
    }
    placer->lane_filled += tree_chart_span(graph->tree, node);
}

/* Returns whether its children are to be placed. */
static bool place_frame(struct placer *placer, struct tree_walk walk)
{
    const struct graph *graph = placer->graph;
    struct layout *layout = placer->layout;
    if (graph->lanes && walk.depth == 1)
        follow_lanes(placer, walk.node);
    double width = walk.depth ? graph_width(graph, walk.node) * placer->scale : full_width(graph);
    double x = placer->next_x.items[walk.depth];
    placer->next_x.items[walk.depth] += width;
    bool is_thin = walk.depth && width < placer->least;
    if ((walk.depth && graph->tree->nodes.items[walk.node].name == TREE_OWN_TIME) ||
        (is_thin && !(placer->gathers_thin && width > 0)))
        return false;

    array_extend_zeroed(&placer->next_x, (size_t)walk.depth + 2);
    placer->next_x.items[walk.depth + 1] = x;
    if (graph->lanes && !walk.depth)
        return true;
    uint32_t row = graph->lanes ? walk.depth - 1 : walk.depth;
    struct placed_lane *lane = &layout->lanes.items[placer->lane];
    lane->rows = MAX(lane->rows, (size_t)row + 1);
    if (is_thin) {
        slivers_add(&layout->slivers, (struct sliver){placer->lane, row, x, width});
    } else {
        slivers_interrupt(&layout->slivers, row);
        array_push(&layout->frames, (struct placed_frame){walk.node, placer->lane, row, x, width});
    }
    return true;
}

/* Gives up once there are more than `most_frames`. */
static void place_frames(struct layout *layout, const struct graph *graph, double min_width,
                         double stretch, size_t most_frames)
{
    const struct flame_options *options = graph->options;
    double whole = graph->lanes ? weight_value(lane_span(graph)) : graph_width(graph, TREE_ROOT);
    double least = options->min_width_is_percent ? full_width(graph) * min_width / 100 : min_width;
    struct placer placer = {
        .layout = layout,
        .graph = graph,
        .scale = full_width(graph) / whole,
        /* Neither rounding nor a frame of no weight may decide what is drawn. */
        .least = fmax(least * (1 - 1e-9), 1e-300),
        .gathers_thin = graph->tree->ordered && !options->min_width_is_given,
    };
    layout_deinit(layout);
    layout->slivers.stretch = stretch;
    array_extend_zeroed(&layout->lanes, MAX(graph->lanes, 1));
    array_push(&placer.next_x, LAYOUT_MARGIN);
    struct tree_walk walk = {0};
    while (tree_walk_next(graph->tree, &walk, place_frame(&placer, walk)) &&
           layout->frames.count <= most_frames)
        continue;
    array_deinit(&placer.next_x);
}

/* Many lanes can hold any number of frames, and a chart any number of slivers. */
static void place_few_enough(struct layout *layout, const struct graph *graph)
{
    double min_width = graph->options->min_width, stretch = 1;
    for (;;) {
        place_frames(layout, graph, min_width, stretch,
                     min_width < MIN_WIDTH_IF_CROWDED ? CROWDED_FRAMES : SIZE_MAX);
        bool is_crowded = layout->frames.count > CROWDED_FRAMES;
        if (is_crowded && min_width < MIN_WIDTH_IF_CROWDED)
            min_width = MIN_WIDTH_IF_CROWDED;
        else if (is_crowded && graph->lanes && min_width < full_width(graph) / 100)
            min_width *= 2;
        else if (layout->slivers.all.count > MOST_SLIVERS && stretch < full_width(graph))
            stretch *= 2;
        else
            return;
    }
}

static void leave_out_sparse_rows(struct layout *layout, const struct graph *graph, uint32_t index)
{
    struct placed_lane *lane = &layout->lanes.items[index];
    double *covered = memory_zeroed(lane->rows, sizeof *covered);
    array_each (frame, &layout->frames)
        if (frame->lane == index)
            covered[frame->row] += frame->width;
    array_each (sliver, &layout->slivers.all)
        if (sliver->lane == index)
            covered[sliver->row] += sliver->width;
    while (lane->rows > ROWS_ALWAYS_KEPT &&
           covered[lane->rows - 1] < SPARSE_ROW * graph->options->width) {
        lane->rows--;
        layout->rows_left_out++;
    }
    free(covered);
}

static double lane_heading_height(const struct graph *graph)
{
    return graph->lanes ? ceil(graph->options->font_size * 1.5) : 0;
}

static void place_lanes(struct layout *layout, const struct graph *graph)
{
    double size = graph->options->font_size;
    double y = ceil(size * (graph->subtitle.len ? 4.75 : 3.25));
    layout->timeline = (struct box){LAYOUT_MARGIN, y, full_width(graph), 0};
    if (graph->lanes) {
        y += time_axis_height(graph);
    } else if (graph->rows->timeline) {
        strip_lay_out(&layout->strip, graph);
        layout->timeline.height = layout->strip.height;
        y = ceil(y + layout->strip.height + size);
    }
    array_each (lane, &layout->lanes) {
        lane->top = y + lane_heading_height(graph);
        y = lane->top + (double)lane->rows * graph->options->row_height;
    }
    if (graph->lanes)
        layout->timeline.height = y - layout->timeline.y;
    layout->height = ceil(y + size * 2.5);
}

void layout_init(struct layout *layout, const struct graph *graph)
{
    *layout = (struct layout){0};
    if (graph->options->min_width_is_given) {
        place_frames(layout, graph, graph->options->min_width, 1, SIZE_MAX);
    } else {
        place_few_enough(layout, graph);
        for (uint32_t lane = 0; lane < layout->lanes.count; lane++)
            leave_out_sparse_rows(layout, graph, lane);
    }
    place_lanes(layout, graph);
}

void layout_deinit(struct layout *layout)
{
    array_deinit(&layout->frames);
    slivers_deinit(&layout->slivers);
    array_deinit(&layout->lanes);
}

double layout_row_top(const struct layout *layout, const struct graph *graph, uint32_t lane,
                      uint32_t row)
{
    const struct placed_lane *placed = &layout->lanes.items[lane];
    size_t from_top = graph->options->inverted ? row : placed->rows - 1 - row;
    return placed->top + (double)from_top * graph->options->row_height;
}

struct box layout_lane_heading(const struct layout *layout, const struct graph *graph,
                               uint32_t lane)
{
    double height = lane_heading_height(graph);
    return (struct box){LAYOUT_MARGIN, layout->lanes.items[lane].top - height, full_width(graph),
                        height};
}
