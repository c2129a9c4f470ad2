#include "profile/timeline_builder.h"

#include "profile/thread_roster.h"

#define LONGEST_SLICE_BY_THREAD_NS (160 * NS_PER_MS)

enum {
    LISTED_THREADS = TIMELINE_MOST_THREADS - 1,
    /* A thread that has only just begun may yet be among the busiest. */
    NEWCOMERS = 32,
    /* When numbers run out, this many of the busiest threads stay, and as many of the newest. */
    KEPT_IN_CHURN = 1024,
};

struct timeline_builder {
    struct timeline_limits limits;
    struct cell_grid cells, activity;
    uint64_t cells_total, activity_total;
    struct thread_roster roster;
    bool by_thread;

    bool has_clock;
    struct timeline_moment earliest;
    uint64_t sample_weight; /* 0 until one is known */
    bool is_uneven;
};

struct timeline_builder *timeline_builder_create(struct timeline_limits limits)
{
    struct timeline_builder *builder = memory_new(struct timeline_builder);
    builder->limits = limits;
    builder->cells = (struct cell_grid){TIMELINE_SHORTEST_SLICE_NS, limits.slices};
    builder->activity = (struct cell_grid){TIMELINE_SHORTEST_BEAT_NS, limits.beats};
    builder->by_thread = true;
    thread_roster_init(&builder->roster);
    return builder;
}

void timeline_builder_destroy(struct timeline_builder *builder)
{
    if (!builder)
        return;
    cell_grid_deinit(&builder->cells);
    cell_grid_deinit(&builder->activity);
    thread_roster_deinit(&builder->roster);
    free(builder);
}

bool timeline_builder_set_clock(struct timeline_builder *builder, struct timeline_moment moment)
{
    if (builder->has_clock && moment.has_date != builder->earliest.has_date)
        return false;
    if (!builder->has_clock || timeline_position(moment) < timeline_position(builder->earliest))
        builder->earliest = moment;
    builder->has_clock = true;
    return true;
}

/* The weight of each thread, by its number in the roster. The caller frees them. */
static uint64_t *weigh_threads(const struct timeline_builder *builder)
{
    const struct cell_grid *grid = builder->by_thread ? &builder->cells : &builder->activity;
    uint64_t *weights = memory_zeroed(builder->roster.entries.count, sizeof *weights);
    array_each (cell, &grid->cells)
        weights[cell_thread(cell)] += cell->weight;
    return weights;
}

/* Merges all but the busiest and the newest threads. False if there were none to merge. */
static bool thin_threads(struct timeline_builder *builder, size_t busiest, size_t newest)
{
    if (builder->roster.entries.count - 1 <= busiest + newest)
        return false;
    uint64_t *weights = weigh_threads(builder);
    uint32_t *new_numbers = thread_roster_thin(&builder->roster, weights, busiest, newest);
    cell_grid_move_threads(&builder->cells, new_numbers);
    cell_grid_move_threads(&builder->activity, new_numbers);
    free(new_numbers);
    free(weights);
    return true;
}

static void forget_threads_of_cells(struct timeline_builder *builder)
{
    if (builder->by_thread)
        cell_grid_move_threads(&builder->cells, NULL);
    builder->by_thread = false;
}

static size_t limit_of(const struct timeline_builder *builder, const struct cell_grid *grid)
{
    if (grid == &builder->activity)
        return builder->limits.activity;
    return builder->limits.cells / (builder->is_uneven ? 2 : 1);
}

/* False if nothing more can be given up: there are more stacks than the limit has room for. */
static bool give_up_detail(struct timeline_builder *builder, struct cell_grid *grid)
{
    if (thin_threads(builder, LISTED_THREADS, NEWCOMERS))
        return true;
    bool has_several_threads = builder->roster.entries.count > 2;
    if (grid == &builder->cells && builder->by_thread && has_several_threads &&
        grid->slice_ns >= LONGEST_SLICE_BY_THREAD_NS)
        forget_threads_of_cells(builder);
    else if (grid->slices > 2)
        cell_grid_coarsen(grid, 2 * grid->slice_ns);
    else
        return false;
    return true;
}

static void fit(struct timeline_builder *builder, struct cell_grid *grid)
{
    do
        cell_grid_merge(grid);
    while (grid->cells.count > limit_of(builder, grid) && give_up_detail(builder, grid));
}

/* A merge is a sort, so it waits until there are a quarter more cells than will stay. */
static void fit_if_due(struct timeline_builder *builder, struct cell_grid *grid)
{
    size_t limit = limit_of(builder, grid);
    size_t room = grid->merged_count > limit ? grid->merged_count : limit;
    if (grid->cells.count > room + room / 4)
        fit(builder, grid);
}

/* The thread's number in the roster, which holds until threads are next thinned. */
static uint32_t number_of(struct timeline_builder *builder, struct timeline_owner owner)
{
    if (!owner.thread) {
        forget_threads_of_cells(builder);
        return ROSTER_OTHERS;
    }
    if (builder->roster.entries.count > CELL_THREAD_MASK)
        thin_threads(builder, KEPT_IN_CHURN, KEPT_IN_CHURN);
    return thread_roster_number(&builder->roster, owner.thread, owner.serial);
}

void timeline_builder_meet(struct timeline_builder *builder, struct timeline_owner owner)
{
    number_of(builder, owner);
}

bool timeline_builder_add_cell(struct timeline_builder *builder, struct timeline_owner owner,
                               struct spread spread)
{
    if (__builtin_add_overflow(builder->cells_total, spread.weight, &builder->cells_total))
        return false;
    uint32_t thread = builder->by_thread ? number_of(builder, owner) : 0;
    cell_grid_add(&builder->cells, owner.stack, thread, spread);
    fit_if_due(builder, &builder->cells);
    return true;
}

bool timeline_builder_add_activity(struct timeline_builder *builder, struct timeline_owner owner,
                                   struct spread spread)
{
    if (__builtin_add_overflow(builder->activity_total, spread.weight, &builder->activity_total))
        return false;
    cell_grid_add(&builder->activity, 0, number_of(builder, owner), spread);
    fit_if_due(builder, &builder->activity);
    return true;
}

void timeline_builder_weigh(struct timeline_builder *builder, uint64_t sample_weight)
{
    builder->is_uneven |= builder->sample_weight && builder->sample_weight != sample_weight;
    builder->sample_weight = sample_weight;
}

bool timeline_builder_add_sample(struct timeline_builder *builder, struct timeline_owner owner,
                                 struct spread spread)
{
    builder->is_uneven |= spread.length_ns > 0;
    timeline_builder_weigh(builder, spread.weight);
    return timeline_builder_add_cell(builder, owner, spread) &&
           timeline_builder_add_activity(builder, owner, spread);
}

void timeline_builder_join(struct timeline_builder *builder, const struct timeline *other)
{
    uint64_t start_ns = timeline_position(other->start);
    builder->is_uneven |= other->is_uneven;
    cell_grid_coarsen(&builder->cells, other->slice_ns);
    cell_grid_cover(&builder->cells, start_ns, start_ns + (other->slices - 1) * other->slice_ns);
    cell_grid_coarsen(&builder->activity, other->beat_ns ? other->beat_ns : other->slice_ns);
}

static void keep_listed_threads(struct timeline_builder *builder)
{
    uint64_t *weights = weigh_threads(builder);
    size_t busy = 0;
    for (size_t number = 0; number < builder->roster.entries.count; number++)
        busy += weights[number] > 0;
    free(weights);
    if (busy > TIMELINE_MOST_THREADS)
        thin_threads(builder, LISTED_THREADS, 0);
}

/* Lists those that have weight, with the other threads last, and numbers the cells to match. */
static void list_threads(struct timeline_builder *builder, struct timeline *timeline)
{
    size_t count = builder->roster.entries.count;
    uint64_t *weights = weigh_threads(builder);
    uint32_t *indexes = memory_zeroed(count, sizeof *indexes);
    for (size_t i = 1; i <= count; i++) {
        size_t number = i < count ? i : ROSTER_OTHERS;
        struct timeline_thread thread = builder->roster.entries.items[number].thread;
        indexes[number] = weights[number] ? (uint32_t)timeline->threads.count : CELL_THREAD_MASK;
        if (weights[number]) {
            thread.name = arena_copy(&timeline->names, thread.name);
            array_push(&timeline->threads, thread);
        }
    }
    if (builder->by_thread)
        cell_grid_move_threads(&builder->cells, indexes);
    cell_grid_move_threads(&builder->activity, indexes);
    free(indexes);
    free(weights);
}

/* False once a filter has taken out stacks, whose weight is still in the activity. */
static bool activity_adds_up(const struct timeline *timeline)
{
    size_t lanes = timeline->by_thread ? timeline->threads.count : 1;
    uint64_t beats_in_slice = timeline->slice_ns / timeline->beat_ns;
    uint64_t *sums = memory_zeroed(lanes * timeline->slices, sizeof *sums);
    array_each (cell, &timeline->cells)
        sums[(size_t)cell_thread(cell) * timeline->slices + cell_slice(cell)] += cell->weight;
    bool agrees = true;
    array_each (beat, &timeline->activity) {
        size_t lane = timeline->by_thread ? cell_thread(beat) : 0;
        size_t slice = cell_slice(beat) / beats_in_slice;
        agrees = agrees && lane < lanes && slice < timeline->slices;
        if (agrees)
            sums[lane * timeline->slices + slice] -= beat->weight;
    }
    for (size_t i = 0; i < lanes * timeline->slices; i++)
        agrees = agrees && !sums[i];
    free(sums);
    return agrees;
}

static void take_activity(struct timeline_builder *builder, struct timeline *timeline)
{
    timeline->beat_ns = builder->activity.slice_ns;
    timeline->activity = cell_grid_take(&builder->activity);
    if (activity_adds_up(timeline))
        return;
    timeline->beat_ns = 0;
    array_deinit(&timeline->activity);
    if (!timeline->by_thread)
        array_deinit(&timeline->threads);
}

/* Makes the beats start and end with the slices, and be no longer than they. */
static void align_beats(struct cell_grid *cells, struct cell_grid *activity)
{
    do {
        cell_grid_coarsen(cells, activity->slice_ns);
        cell_grid_cover(activity, cells->first_slice * cells->slice_ns,
                        (cells->first_slice + cells->slices) * cells->slice_ns - 1);
    } while (activity->slice_ns > cells->slice_ns);
}

static uint64_t common_divisor(uint64_t divisor, const cell_array *cells)
{
    array_each (cell, cells) {
        for (uint64_t other = cell->weight; other && other != divisor && divisor != 1;) {
            uint64_t rest = divisor % other;
            divisor = other;
            other = rest;
        }
    }
    return divisor;
}

static struct timeline_moment moment_at(struct timeline_moment known, uint64_t position_ns)
{
    uint64_t time_ns = (uint64_t)known.time_ns + position_ns - timeline_position(known);
    return (struct timeline_moment){(int64_t)time_ns, known.has_date,
                                    known.has_date ? position_ns : 0};
}

struct timeline *timeline_builder_finish(struct timeline_builder *builder)
{
    struct cell_grid *cells = &builder->cells;
    if (!cells->cells.count)
        return NULL;
    keep_listed_threads(builder);
    if (cells->cells.count > limit_of(builder, cells))
        fit(builder, cells);
    bool needs_activity = !builder->by_thread || cells->slice_ns > TIMELINE_SHORTEST_BEAT_NS;
    if (needs_activity) {
        fit(builder, &builder->activity);
        align_beats(cells, &builder->activity);
    }

    struct timeline *timeline = memory_new(struct timeline);
    timeline->start = moment_at(builder->earliest, cells->first_slice * cells->slice_ns);
    timeline->slice_ns = cells->slice_ns;
    timeline->slices = (uint32_t)cells->slices;
    timeline->is_uneven = builder->is_uneven;
    timeline->by_thread = builder->by_thread;
    keep_listed_threads(builder); /* again, as the cells may have lost theirs */
    list_threads(builder, timeline);
    timeline->cells = cell_grid_take(cells);
    if (needs_activity)
        take_activity(builder, timeline);
    timeline->step = common_divisor(common_divisor(0, &timeline->cells), &timeline->activity);
    return timeline;
}
