/* Folded text, into pflame, pdiff and pcollapse --from folded. */
#include "../folding.h"
#include "../formats.h"

#include "base/file.h"
#include "flame/svg.h"
#include "gate/markdown.h"
#include "profile/tree_builder.h"
#include "profile/tree_chart.h"

#include <sys/mman.h>
#include <unistd.h>

#define SOURCE_FD 900
#define SOURCE_PATH "/proc/self/fd/900"

/* XML allows no control characters but these. */
static void check_is_text(struct str svg)
{
    for (size_t i = 0; i < svg.len; i++)
        CHECK((unsigned char)svg.ptr[i] >= ' ' || char_is_one_of(svg.ptr[i], "\t\n\r"));
}

/* --source may read one file only, which holds the input itself. */
static bool offer_source(const struct tree_rows *rows, struct str bytes)
{
    const struct interner *files = &rows->places.files;
    if (interner_count(files) != 1 || !str_equal(interner_text(files, 0), STR(SOURCE_PATH)))
        return false;
    SCOPED_FD fd = memfd_create("source", 0);
    CHECK(file_write_all(fd, bytes) && dup2(fd, SOURCE_FD) == SOURCE_FD);
    return true;
}

/* The rows of a node add up to its own weight, and so do the cells of a row to the row's. */
static void check_rows(const struct tree *tree, const struct tree_rows *rows)
{
    weight_t total = 0, of_node = 0;
    for (uint32_t i = 0; i < rows->all.count; i++) {
        const struct tree_row *row = &rows->all.items[i];
        total += row->weight;
        of_node += row->weight;
        if (i + 1 == rows->all.count || row[1].node != row->node) {
            CHECK(of_node == tree_self(tree, row->node));
            of_node = 0;
        }
        if (!rows->timeline)
            continue;
        struct cell_range cells = timeline_cells_of(rows->timeline, i);
        weight_t of_cells = 0;
        for (size_t cell = 0; cell < cells.count; cell++) {
            CHECK(cell_slice(&cells.items[cell]) < rows->timeline->slices);
            of_cells += weight_of(cells.items[cell].weight);
        }
        CHECK(of_cells == row->weight);
    }
    CHECK(!rows->all.count || total == tree->totals.items[TREE_ROOT]);
}

/* Each lane is as long as the timeline, and no frame reaches into the next. */
static void check_lanes(const struct tree *tree, const struct timeline *timeline)
{
    weight_t length = weight_of(timeline_length_ns(timeline)), time = 0;
    size_t lanes = timeline->by_thread ? timeline->threads.count : 1;
    CHECK(length && tree_chart_span(tree, TREE_ROOT) == lanes * length);
    tree_each_child (child, tree, TREE_ROOT) {
        CHECK(time % length + tree_chart_span(tree, child) <= length);
        time += tree_chart_span(tree, child);
    }
}

static void as_pflame(struct str bytes, uint64_t *choices)
{
    static const char *const bases[] = {"main"};
    struct tree tree;
    struct flame_options flame = FLAME_DEFAULTS;
    struct tree_builder builder = {.tree = &tree, .bases = bases};
    flame.chart = choose(choices);
    tree_init(&tree, flame.chart);
    builder.reverse = flame.reversed = choose(choices);
    builder.mark_wakers = choose(choices);
    builder.base_count = choose(choices);
    flame.frame_limit = choose(choices) ? FLAME_FRAME_LIMIT : 8;

    SCOPED_OUTPUT(out);
    struct error error;
    struct profile_summary summary = {0};
    struct folded_options options = {.columns = FOLDED_DETECT, .sink = tree_builder_sink(&builder)};
    if (read_folded(bytes, &options, &summary)) {
        tree_builder_finish(&builder, summary.timeline);
        flame.embeds_source = offer_source(&builder.rows, bytes);
        if (flame_write_svg(&tree, &builder.rows, &summary, &flame, &out, &error)) {
            check_is_text(buffer_str(&out.buffer));
            check_rows(&tree, &builder.rows);
            if (flame.chart && summary.timeline)
                check_lanes(&tree, summary.timeline);
        }
    }
    measure_deinit(&summary.measure);
    timeline_destroy(summary.timeline);
    tree_builder_deinit(&builder);
    tree_deinit(&tree);
}

static void as_pdiff(struct str bytes, uint64_t *choices)
{
    const struct str halves[SIDES] = {str_head(bytes, bytes.len / 2),
                                      str_skip(bytes, bytes.len / 2)};
    struct comparison comparison = {.strip_hex = choose(choices)};
    struct error error;
    bool ok = true;
    for (enum side side = 0; ok && side < SIDES; side++) {
        struct profile_summary summary = {0};
        struct folded_options options = {.sink = comparison_begin_run(&comparison, side, "half")};
        ok = read_folded(halves[side], &options, &summary) &&
             comparison_end_run(&comparison, &summary, &error);
        measure_deinit(&summary.measure);
    }
    if (ok) {
        SCOPED_OUTPUT(out);
        growths found = {0};
        struct slowdown slowdown = {0};
        comparison_finish(&comparison);
        folded_print_comparison(&comparison, choose(choices), &out);
        share_growth_find(&comparison, 1, &found);
        if (slowdown_find(&slowdown, &comparison, 1, &error))
            markdown_print(&out.buffer, &comparison, &slowdown, &found, 1);
        slowdown_deinit(&slowdown);
        array_deinit(&found);
    }
    comparison_deinit(&comparison);
}

static void as_pcollapse(struct str bytes, uint64_t *choices)
{
    struct fold_options folding = choose_fold_options(choices);
    struct fold *fold = fold_create(&folding);
    struct profile_summary summary = {0};
    struct folded_options options = {.sink = fold_stack_sink(fold)};
    if (read_folded(bytes, &options, &summary))
        check_fold(fold, summary.timeline);
    measure_deinit(&summary.measure);
    timeline_destroy(summary.timeline);
    fold_destroy(fold);
}

static void fuzz(struct str bytes, uint64_t *choices)
{
    static void (*const filters[])(struct str, uint64_t *) = {as_pflame, as_pdiff, as_pcollapse};
    check_formats(bytes);
    filters[choose_below(choices, COUNT_OF(filters))](bytes, choices);
}
