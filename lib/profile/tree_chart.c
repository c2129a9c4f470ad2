#include "profile/tree_chart.h"

#include "profile/tree_slice_order.h"
#include "samples/event_name.h"

#include <math.h>
#include <sys/param.h>

/* Samples come this many periods early or late, and their thread is still taken for busy. */
#define SLACK_PERIODS 2
#define MOST_SLACK_NS (10 * NS_PER_S)
/* On the wall clock no thread is idle, but its running may be sampled as seldom as at 99 Hz. */
#define WALL_CLOCK_SLACK_NS (25 * NS_PER_MS)
#define LONGEST_PERIOD_NS (80 * NS_PER_MS)
enum {
    FEWEST_HOLES = 2,
    MOST_SLICES_FOR_A_HOLE = 200,
};

struct slice {
    uint32_t lane, number;
    uint64_t weight;
    slice_parts parts; /* none past the last slice */
};

/* The gap that ends a lane, and when that begins. */
struct lane_end {
    uint32_t gap;
    uint64_t time_ns;
};

/* One try at a chart. */
struct chart {
    struct slice_stacks stacks;
    uint64_t slice_ns;
    bool is_time;
    uint64_t slack_ns;   /* how far a slice's stacks may start before it */
    uint64_t overrun_ns; /* and end after it */

    struct tree tree;
    struct tree_rows rows; /* with no routes of its own */
    cell_array cells;
    ARRAY(struct lane_end) lane_ends;

    uint64_t time_ns; /* how far the lane in hand is filled */
    uint32_t latest;  /* the node of its last stack; TREE_ROOT after a gap */
    ARRAY(uint32_t) names;
};

/* These keys, as cells_swap_key_halves() makes them, are in order of lane, slice and row. */
static uint64_t time_key(uint32_t lane, uint32_t slice, uint32_t row)
{
    return table_key_of_pair(lane << CELL_SLICE_BITS | slice, row);
}

static uint32_t lane_of(const struct cell *cell)
{
    return (uint32_t)(cell->key >> CELL_STACK_SHIFT) >> CELL_SLICE_BITS;
}

static uint32_t slice_of(const struct cell *cell)
{
    return (uint32_t)(cell->key >> CELL_STACK_SHIFT) & CELL_SLICE_MASK;
}

static void double_slices(struct timeline *timeline)
{
    array_each (cell, &timeline->cells)
        cell->key = time_key(lane_of(cell), slice_of(cell) / 2, (uint32_t)cell->key);
    cells_merge(&timeline->cells);
    timeline->slice_ns *= 2;
    timeline->slices = (timeline->slices + 1) / 2;
}

/*
 * Weights that are not time do not say how long a sample stands for. Where samples are further
 * apart than slices, a busy thread has short holes all along its lane, and would be drawn as a
 * barcode.
 */
static bool is_sampled_too_seldom(const struct timeline *timeline)
{
    const struct cell *cells = timeline->cells.items;
    size_t slices = 1, holes = 0;
    for (size_t i = 1; i < timeline->cells.count; i++) {
        if (lane_of(&cells[i]) != lane_of(&cells[i - 1]))
            continue;
        uint64_t distance = slice_of(&cells[i]) - slice_of(&cells[i - 1]);
        slices += distance > 0;
        holes += distance > 1 && distance * timeline->slice_ns <= LONGEST_PERIOD_NS;
    }
    return holes >= FEWEST_HOLES && holes * MOST_SLICES_FOR_A_HOLE >= slices;
}

static void take_slice(struct slice *slice, struct cell_range *cells)
{
    slice->parts.count = slice->weight = 0;
    for (; cells->count; cells->items++, cells->count--) {
        const struct cell *cell = cells->items;
        if (slice->parts.count && (lane_of(cell) != slice->lane || slice_of(cell) != slice->number))
            return;
        slice->lane = lane_of(cell);
        slice->number = slice_of(cell);
        slice->weight += cell->weight;
        array_push(&slice->parts, (struct slice_part){cell->weight, (uint32_t)cell->key});
    }
}

static void end_lane(struct chart *chart)
{
    array_push(&chart->lane_ends, (struct lane_end){tree_add_gap(&chart->tree, 0), chart->time_ns});
    chart->time_ns = 0;
    chart->latest = TREE_ROOT;
}

/* A thread that wakes, and is busy throughout the next slice, did its work at the end of this. */
static uint64_t choose_start(const struct chart *chart, const struct slice *slice,
                             const struct slice *next)
{
    uint64_t start_ns = slice->number * chart->slice_ns;
    if (chart->latest != TREE_ROOT && start_ns <= chart->time_ns + chart->slack_ns)
        return chart->time_ns;
    bool stays_busy = next->parts.count && next->lane == slice->lane &&
                      next->number == slice->number + 1 &&
                      next->weight >= chart->slice_ns - MIN(chart->slack_ns, chart->slice_ns);
    if (chart->is_time && stays_busy && slice->weight < chart->slice_ns)
        return start_ns + chart->slice_ns - slice->weight;
    return start_ns;
}

static void add_part(struct chart *chart, const struct slice *slice, const struct slice_part *part,
                     uint64_t span_ns)
{
    const struct tree_node *nodes = chart->stacks.tree->nodes.items;
    const struct tree_row *row = &chart->stacks.rows->all.items[part->row];
    size_t depth = chart->stacks.depths[row->node];
    size_t shared = slice_shared_frames(&chart->stacks, row->node, chart->latest);
    uint32_t *names = array_reserve(&chart->names, depth);
    uint32_t node = row->node;
    for (size_t i = depth; i > shared; node = nodes[node].parent)
        names[--i] = nodes[node].name;

    weight_t weight = weight_of(part->weight);
    node = tree_add(&chart->tree, (struct stack){names, depth}, shared, weight, weight_of(span_ns));
    struct tree_row *last = chart->rows.all.count ? &array_last(&chart->rows.all) : NULL;
    if (last && last->node == node && last->route == row->route)
        last->weight += weight;
    else
        array_push(&chart->rows.all, (struct tree_row){weight, node, row->route});
    uint64_t key = cell_key((uint32_t)chart->rows.all.count - 1, slice->lane, slice->number);
    array_push(&chart->cells, (struct cell){key, part->weight});
    chart->time_ns += span_ns;
    chart->latest = row->node;
}

static void add_slice(struct chart *chart, struct slice *slice, const struct slice *next)
{
    while (chart->lane_ends.count < slice->lane)
        end_lane(chart);
    uint64_t start_ns = choose_start(chart, slice, next);
    if (start_ns > chart->time_ns) {
        tree_add_gap(&chart->tree, weight_of(start_ns - chart->time_ns));
        chart->time_ns = start_ns;
        chart->latest = TREE_ROOT;
    }
    uint64_t room_ns = (slice->number + 1) * chart->slice_ns + chart->overrun_ns - start_ns;
    uint64_t length_ns = chart->is_time ? MIN(slice->weight, room_ns) : room_ns;

    slice_order(&chart->stacks, &slice->parts, chart->latest, &next->parts);
    unsigned __int128 weight_so_far = 0;
    array_each (part, &slice->parts) {
        weight_so_far += part->weight;
        uint64_t end_ns = start_ns + (uint64_t)(weight_so_far * length_ns / slice->weight);
        add_part(chart, slice, part, end_ns - chart->time_ns);
    }
}

/* False if it stopped at the limit. */
static bool add_slices(struct chart *chart, const cell_array *all, size_t node_limit)
{
    struct cell_range cells = {all->items, all->count};
    struct slice slices[2] = {0};
    take_slice(&slices[0], &cells);
    size_t turn = 0;
    for (; slices[turn].parts.count && chart->tree.nodes.count <= node_limit; turn = !turn) {
        take_slice(&slices[!turn], &cells);
        add_slice(chart, &slices[turn], &slices[!turn]);
    }
    bool is_whole = !slices[turn].parts.count;
    array_deinit(&slices[0].parts);
    array_deinit(&slices[1].parts);
    return is_whole;
}

static void choose_slack(struct chart *chart, const struct timeline *timeline,
                         const struct measure *measure)
{
    struct str event = str_from(measure->event ? measure->event : "");
    double period = measure->period > 0 ? measure->period : (double)timeline->step;
    chart->slack_ns = (uint64_t)fmin(SLACK_PERIODS * period, (double)MOST_SLACK_NS);
    /* Waits are in their true slices, and their mean length is no sampling period. */
    bool is_wall_clock = str_equal(event_name_base(event), STR(EVENT_WALL_CLOCK));
    uint64_t most_ns = MAX(timeline->slice_ns, is_wall_clock ? WALL_CLOCK_SLACK_NS : 0);
    if (event_name_is_interval(event))
        chart->slack_ns = MIN(chart->slack_ns, most_ns);
    chart->overrun_ns = timeline->by_thread ? chart->slack_ns : 0;
    if (is_wall_clock)
        chart->slack_ns = most_ns;
}

static void chart_init(struct chart *chart, struct slice_stacks stacks,
                       const struct measure *measure)
{
    const struct timeline *timeline = stacks.rows->timeline;
    *chart = (struct chart){stacks, timeline->slice_ns, measure_is_time(measure)};
    tree_init(&chart->tree, true);
    if (chart->is_time)
        choose_slack(chart, timeline, measure);
}

static void chart_deinit(struct chart *chart)
{
    tree_deinit(&chart->tree);
    tree_rows_deinit(&chart->rows);
    array_deinit(&chart->cells);
    array_deinit(&chart->lane_ends);
    array_deinit(&chart->names);
}

/* Makes the timeline long enough for every lane, and every lane that long. */
static void fill_lanes(struct chart *chart, struct timeline *timeline, uint32_t lanes)
{
    while (chart->lane_ends.count < lanes)
        end_lane(chart);
    array_each (end, &chart->lane_ends)
        timeline->slices = MAX(timeline->slices, (uint32_t)howmany(end->time_ns, chart->slice_ns));
    array_each (end, &chart->lane_ends)
        chart->tree.old_totals.items[end->gap] =
            weight_of(timeline_length_ns(timeline) - end->time_ns);
}

static uint32_t *find_depths(const struct tree *tree)
{
    uint32_t *depths = memory_zeroed(tree->nodes.count, sizeof *depths);
    for (size_t node = 1; node < tree->nodes.count; node++)
        depths[node] = depths[tree->nodes.items[node].parent] + 1;
    return depths;
}

struct tree_chart_result tree_chart_lay_out(struct tree *tree, struct tree_rows *rows,
                                            const struct measure *measure, size_t node_limit)
{
    struct timeline *timeline = rows->timeline;
    struct tree_chart_result result = {timeline->by_thread ? (uint32_t)timeline->threads.count : 1};
    tree_rows_finish(rows, tree);
    cells_swap_key_halves(&timeline->cells);
    cells_merge(&timeline->cells);
    while (!measure_is_time(measure) && is_sampled_too_seldom(timeline))
        double_slices(timeline);
    uint32_t *depths = find_depths(tree);
    struct chart chart;
    for (;;) {
        chart_init(&chart, (struct slice_stacks){tree, rows, depths}, measure);
        if (add_slices(&chart, &timeline->cells, timeline->slices > 1 ? node_limit : SIZE_MAX))
            break;
        chart_deinit(&chart);
        double_slices(timeline);
        result.met_limit = true;
    }
    fill_lanes(&chart, timeline, result.lanes);
    free(depths);

    tree_replace_nodes(tree, &chart.tree);
    tree_finish(tree);
    array_swap(&rows->all, &chart.rows.all);
    array_swap(&timeline->cells, &chart.cells);
    chart_deinit(&chart);
    return result;
}
