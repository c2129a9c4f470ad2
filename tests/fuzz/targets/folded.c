/* Folded text, into pflame, pdiff and pcollapse --from folded. */
#include "../folding.h"
#include "../formats.h"

#include "flame/svg.h"
#include "profile/comparison.h"
#include "profile/tree_builder.h"

/* XML allows no control characters but these. */
static void check_is_text(struct str svg)
{
    for (size_t i = 0; i < svg.len; i++)
        CHECK((unsigned char)svg.ptr[i] >= ' ' || char_is_one_of(svg.ptr[i], "\t\n\r"));
}

static void as_pflame(struct str bytes, uint64_t *choices)
{
    static const char *const bases[] = {"main"};
    struct tree tree;
    struct flame_options flame = FLAME_DEFAULTS;
    struct tree_builder builder = {.tree = &tree, .bases = bases};
    tree_init(&tree, choose(choices));
    builder.reverse = flame.reversed = choose(choices);
    builder.mark_wakers = choose(choices);
    builder.base_count = choose(choices);
    flame.frame_limit = choose(choices) ? FLAME_FRAME_LIMIT : 8;

    SCOPED_OUTPUT(out);
    struct error error;
    struct profile_summary summary = {0};
    struct folded_options options = {.columns = FOLDED_DETECT, .sink = tree_builder_sink(&builder)};
    if (read_folded(bytes, &options, &summary)) {
        tree_finish(&tree);
        if (flame_write_svg(&tree, &builder.rows, &summary, &flame, &out, &error))
            check_is_text(buffer_str(&out.buffer));
    }
    measure_deinit(&summary.measure);
    tree_builder_deinit(&builder);
    tree_deinit(&tree);
}

static void as_pdiff(struct str bytes, uint64_t *choices)
{
    const struct str halves[SIDES] = {str_head(bytes, bytes.len / 2),
                                      str_skip(bytes, bytes.len / 2)};
    struct comparison comparison = {.strip_hex = choose(choices)};
    bool ok = true;
    for (enum side side = 0; ok && side < SIDES; side++) {
        struct folded_options options = {.sink = comparison_sink(&comparison, side)};
        ok = read_folded(halves[side], &options, &comparison.summaries[side]);
    }
    if (ok) {
        SCOPED_OUTPUT(out);
        growths found = {0};
        folded_print_comparison(&comparison, choose(choices), &out);
        comparison_find_growth(&comparison, 1, &found);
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
