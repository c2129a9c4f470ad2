/* Random samples, under random small limits, give the cells that plain sums over them do. */
#include "unit.h"

#include "profile/timeline_builder.h"

enum {
    ROUNDS = 1500,
    MOST_SAMPLES = 700,
    MOST_STACKS = 6,
    MOST_THREADS = 200,
    MOST_SLICES = 64,
    MOST_BEATS = 512,
};

struct made_sample {
    uint32_t stack;
    int32_t tid;
    struct spread spread;
};

struct round {
    uint64_t seed;
    struct timeline_limits limits;
    ARRAY(struct made_sample) samples;
    bool is_uneven;
    struct timeline *timeline;
};

static uint64_t pick(struct round *round, uint64_t bound)
{
    return random_below(&round->seed, bound);
}

static void make_samples(struct round *round)
{
    uint64_t length_ns = UINT64_C(1000000) << pick(round, 20);
    uint64_t origin_ns = pick(round, UINT64_C(1) << 61);
    uint64_t threads = 1 + pick(round, pick(round, 3) ? 5 : MOST_THREADS);
    bool are_waits = !pick(round, 3), in_order = pick(round, 2), are_alike = pick(round, 2);
    uint64_t count = 1 + pick(round, MOST_SAMPLES);
    for (uint64_t i = 0; i < count; i++) {
        struct made_sample sample = {.stack = (uint32_t)pick(round, MOST_STACKS)};
        sample.tid = (int32_t)pick(round, 1 + pick(round, threads));
        sample.spread.start_ns =
            origin_ns + (in_order ? length_ns * i / count : pick(round, length_ns));
        sample.spread.weight = are_alike ? 1003009 : 1 + pick(round, 5000);
        if (are_waits)
            sample.spread.weight = sample.spread.length_ns = 1 + pick(round, length_ns / 4);
        array_push(&round->samples, sample);
        round->is_uneven |=
            are_waits || sample.spread.weight != round->samples.items->spread.weight;
    }
}

static void build(struct round *round)
{
    struct timeline_builder *builder = timeline_builder_create(round->limits);
    assert_true(timeline_builder_set_clock(builder, (struct timeline_moment){0}));
    array_each (sample, &round->samples) {
        const struct timeline_thread thread = {STR("worker"), .has_tid = true, .tid = sample->tid};
        struct timeline_owner owner = {sample->stack, &thread};
        assert_true(timeline_builder_add_sample(builder, owner, sample->spread));
    }
    round->timeline = timeline_builder_finish(builder);
    timeline_builder_destroy(builder);
}

/* A thread that is not listed is among the others, who are last. */
static uint32_t lane_of(const struct timeline *timeline, int32_t tid)
{
    for (uint32_t lane = 0; lane < timeline->threads.count; lane++)
        if (timeline->threads.items[lane].has_tid && timeline->threads.items[lane].tid == tid)
            return lane;
    assert_str(array_last(&timeline->threads).name, TIMELINE_OTHER_THREADS);
    return (uint32_t)timeline->threads.count - 1;
}

static uint64_t weight_within(struct spread spread, uint64_t from_ns, uint64_t to_ns)
{
    if (!spread.length_ns)
        return from_ns <= spread.start_ns && spread.start_ns < to_ns ? spread.weight : 0;
    uint64_t end_ns = spread.start_ns + spread.length_ns;
    from_ns = from_ns > spread.start_ns ? from_ns : spread.start_ns;
    to_ns = to_ns < end_ns ? to_ns : end_ns;
    return to_ns > from_ns ? to_ns - from_ns : 0;
}

/* Of the cells, or of the activity. */
static void check_sums(const struct round *round, const cell_array *cells, uint64_t length_ns)
{
    static uint64_t sums[MOST_STACKS][TIMELINE_MOST_THREADS][MOST_BEATS];
    const struct timeline *timeline = round->timeline;
    bool is_activity = cells == &timeline->activity;
    uint64_t start_ns = timeline_position(timeline->start);
    uint64_t count = timeline->slices * (timeline->slice_ns / length_ns);
    assert_in_range(count, 1, is_activity ? round->limits.beats : round->limits.slices);

    uint64_t left = 0;
    array_each (sample, &round->samples) {
        uint32_t lane = is_activity || timeline->by_thread ? lane_of(timeline, sample->tid) : 0;
        for (uint64_t i = 0; i < count; i++)
            sums[is_activity ? 0 : sample->stack][lane][i] += weight_within(
                sample->spread, start_ns + i * length_ns, start_ns + (i + 1) * length_ns);
        left += sample->spread.weight;
    }
    array_each (cell, cells) {
        uint64_t *sum = &sums[cell_stack(cell)][cell_thread(cell)][cell_slice(cell)];
        assert_true(cell == cells->items || cell[-1].key < cell->key);
        assert_true(cell->weight && cell->weight % timeline->step == 0);
        assert_int_equal(cell->weight, *sum);
        left -= *sum;
        *sum = 0; /* which leaves them all ready for the next round */
    }
    assert_int_equal(left, 0);
}

static void check_bounds(const struct round *round)
{
    const struct timeline *timeline = round->timeline;
    size_t most_cells = round->limits.cells / (round->is_uneven ? 2 : 1);
    assert_int_equal(timeline->is_uneven, round->is_uneven);
    assert_true(timeline->cells.count <= most_cells || timeline->slices <= 2);
    assert_true(timeline->activity.count <= round->limits.activity);
    assert_in_range(timeline->threads.count, 1, TIMELINE_MOST_THREADS);
    assert_int_equal(timeline_position(timeline->start) % timeline->slice_ns, 0);
    assert_true(timeline->by_thread || timeline->slice_ns >= 160 * NS_PER_MS);
    assert_int_equal(timeline->beat_ns > 0, timeline->slice_ns > 20 * NS_PER_MS);
    assert_true(timeline->beat_ns <= timeline->slice_ns);
}

/* With room for a cell for each sample, only the length of the run makes slices grow. */
static void check_is_finest(const struct round *round)
{
    const struct timeline *timeline = round->timeline;
    uint64_t half_ns = timeline->slice_ns / 2, first_ns = UINT64_MAX, last_ns = 0;
    if (round->samples.items->spread.length_ns || round->samples.count > round->limits.cells / 2 ||
        round->samples.count > round->limits.activity || half_ns < TIMELINE_SHORTEST_SLICE_NS)
        return;
    array_each (sample, &round->samples) {
        first_ns = sample->spread.start_ns < first_ns ? sample->spread.start_ns : first_ns;
        last_ns = sample->spread.start_ns > last_ns ? sample->spread.start_ns : last_ns;
    }
    assert_true(timeline->by_thread);
    assert_true(last_ns / half_ns - first_ns / half_ns >= round->limits.slices);
}

static void check_time_order(struct timeline *timeline)
{
    cell_array by_time = {0};
    array_each (cell, &timeline->cells)
        array_push(&by_time, *cell);
    cells_sort_by_time(&by_time);
    for (size_t i = 1; i < by_time.count; i++)
        assert_true((uint32_t)by_time.items[i - 1].key <= (uint32_t)by_time.items[i].key);
    cells_merge(&by_time);
    assert_int_equal(by_time.count, timeline->cells.count);
    assert_memory_equal(by_time.items, timeline->cells.items, by_time.count * sizeof(struct cell));
    array_deinit(&by_time);
}

TEST(cells_and_activity_are_plain_sums_within_the_limits)
{
    unsigned merged = 0, with_others = 0, with_beats = 0;
    for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
        struct round round = {.seed = seed};
        round.limits.slices = 2 + (uint32_t)pick(&round, MOST_SLICES - 1);
        round.limits.beats = MOST_SLICES + (uint32_t)pick(&round, MOST_BEATS - MOST_SLICES + 1);
        round.limits.cells = (size_t)32 << pick(&round, 8);
        round.limits.activity = (size_t)256 << pick(&round, 5);
        make_samples(&round);
        build(&round);

        struct timeline *timeline = round.timeline;
        check_bounds(&round);
        check_is_finest(&round);
        check_sums(&round, &timeline->cells, timeline->slice_ns);
        if (timeline->beat_ns)
            check_sums(&round, &timeline->activity, timeline->beat_ns);
        check_time_order(timeline);

        merged += !timeline->by_thread;
        with_others += !array_last(&timeline->threads).has_tid;
        with_beats += timeline->beat_ns && timeline->beat_ns < timeline->slice_ns;
        timeline_destroy(timeline);
        array_deinit(&round.samples);
    }
    assert_in_range(merged, ROUNDS / 20, ROUNDS);
    assert_in_range(with_others, ROUNDS / 20, ROUNDS);
    assert_in_range(with_beats, ROUNDS / 20, ROUNDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_and_activity_are_plain_sums_within_the_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
