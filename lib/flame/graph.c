#include "flame/graph.h"

#include "base/text.h"
#include "flame/palette_map.h"
#include "profile/naming.h"
#include "profile/tree_prune.h"
#include "profile/wakers.h"
#include "samples/event_name.h"

#include <math.h>
#include <sys/param.h>

struct str graph_text(struct graph *graph, struct str bytes)
{
    SCOPED_BUFFER(text);
    xml_decode(&graph->xml, &text, bytes);
    return arena_copy(&graph->arena, buffer_str(&text));
}

void graph_add_amount(struct buffer *out, const struct graph *graph, weight_t weight)
{
    if (graph->options->factor != 1)
        weight = weight_round(weight_scale(weight, graph->options->factor), WEIGHT_ONE / NS_PER_MS);
    if (graph->is_time) {
        weight_print_time(out, weight);
    } else if (graph->is_size) {
        weight_print_size(out, weight);
    } else {
        weight_print(out, weight, true);
        buffer_add_char(out, ' ');
        buffer_add_str(out, graph->unit);
    }
}

/* The tree's names include those of the input that still had their source lines. */
static bool *find_names_of_frames(const struct tree *tree)
{
    bool *is_used = memory_zeroed(interner_count(&tree->names), sizeof *is_used);
    array_each (node, &tree->nodes)
        if (node->name != TREE_OWN_TIME)
            is_used[node->name] = true;
    return is_used;
}

static bool prepare_names(struct graph *graph, struct error *error)
{
    const struct flame_options *options = graph->options;
    const struct interner *names = &graph->tree->names;
    struct palette_map map = {0};
    bool ok = !options->palette_file || palette_map_load(&map, options->palette_file, error);
    graph->names = memory_zeroed(interner_count(names), sizeof *graph->names);
    bool *is_used = find_names_of_frames(graph->tree);
    for (uint32_t id = 0; ok && id < interner_count(names); id++) {
        if (!is_used[id])
            continue;
        struct graph_name *name = &graph->names[id];
        struct str marked = interner_text(names, id);
        struct str plain = marked;
        char mark = naming_drop_mark(&plain);
        name->label = label_make(graph_text(graph, plain), &graph->arena);
        if (!mark && name->label.is_script)
            mark = 'j';
        name->mark = mark;

        /* All instances of a template have one colour. */
        name->colour = palette_colour(graph->palette, options->shading, name->label.brief, mark);
        if (options->palette_file)
            name->colour = palette_map_keep(&map, marked, name->colour);
        name->attributes = attributes_find(&graph->attributes, marked);
        if (!name->attributes)
            name->attributes = attributes_find(&graph->attributes, plain);
    }
    ok = ok && (!options->palette_file || palette_map_save(&map, options->palette_file, error));
    palette_map_deinit(&map);
    free(is_used);
    return ok;
}

/* A path with no new weight is drawn at its old share, and widens its callers to make room. */
static void prepare_differences(struct graph *graph)
{
    const struct tree *tree = graph->tree;
    double total = weight_value(tree->totals.items[TREE_ROOT]);
    double old_total = weight_value(tree_old_total(tree, TREE_ROOT));
    graph->vanished_scale = total > 0 && total < old_total ? total / old_total : 1;
    graph->widths = memory_zeroed(tree->nodes.count, sizeof *graph->widths);
    for (uint32_t node = (uint32_t)tree->nodes.count; node-- > 0;) {
        double width = tree->totals.items[node]
                           ? weight_value(tree_self(tree, node))
                           : weight_value(tree_old_self(tree, node)) * graph->vanished_scale;
        tree_each_child (child, tree, node)
            width += graph->widths[child];
        graph->widths[node] = width;
        graph->largest_change = fmax(graph->largest_change, fabs(graph_change(graph, node)));
    }
}

static void prepare_rows(struct graph *graph)
{
    const struct timeline *timeline = graph->rows->timeline;
    if (!graph->differential)
        tree_rows_finish(graph->rows, graph->tree);
    if (graph->differential || (!graph->rows->places.all.count && !timeline))
        tree_rows_deinit(graph->rows);
}

static void add_duration(struct buffer *out, uint64_t time_ns)
{
    weight_print(out, weight_of(time_ns) / (time_ns < NS_PER_S ? NS_PER_MS : NS_PER_S), true);
    buffer_add_text(out, time_ns < NS_PER_S ? " ms" : " s");
}

/* A low --max-frames is met by merging frames, which leaves the others at their times. */
static void prepare_lanes(struct graph *graph, const struct measure *measure)
{
    const struct timeline *timeline = graph->rows->timeline;
    size_t limit = MIN(MAX(graph->options->frame_limit, FLAME_FRAME_LIMIT), TREE_NODE_LIMIT / 2);
    struct tree_chart_result chart = tree_chart_lay_out(graph->tree, graph->rows, measure, limit);
    graph->lanes = chart.lanes;
    if (!chart.met_limit)
        return;
    SCOPED_BUFFER(slice);
    add_duration(&slice, timeline->slice_ns);
    notice(graph->options->notices,
           "the chart has slices of %s, to keep to %zu frames; see --max-frames",
           buffer_cstr(&slice), limit);
}

static void prepare_timeline(struct graph *graph, const struct measure *measure)
{
    const struct timeline *timeline = graph->rows->timeline;
    /* The first sample is somewhere in the first slice. */
    if (timeline->start.has_date)
        graph->recorded_ns = timeline->start.date_ns + timeline->slice_ns;
    if (graph->options->chart)
        prepare_lanes(graph, measure);
}

static void choose_unit(struct graph *graph, const struct profile_summary *summary)
{
    const struct measure *measure = &summary->measure;
    struct str unit = str_from(profile_unit(summary));
    /* "1,200 page-faults" reads better than "1,200 events". */
    if (measure->event && str_equal(unit, STR(UNIT_EVENTS)) && !strpbrk(measure->event, ",()/"))
        unit = event_name_base(str_from(measure->event));
    bool are_points = measure->event && !event_name_is_interval(str_from(measure->event));
    graph->period = are_points ? measure->period : 0;
    graph->is_time = measure_is_time(measure) && !graph->options->count_name;
    graph->is_size = measure_is_size(measure) && !graph->options->count_name;
    graph->unit =
        graph_text(graph, graph->options->count_name ? str_from(graph->options->count_name) : unit);
}

static enum palette choose_palette(const struct flame_options *options,
                                   const struct measure *measure)
{
    if (options->palette_is_given)
        return options->palette;
    if (measure->has_wakers)
        return PALETTE_CHAIN;
    return measure_is_size(measure) ? PALETTE_MEM : options->palette;
}

static const char *kind_of_amount(struct str event)
{
    struct str base = event_name_base(event);
    if (str_equal(base, STR(EVENT_OFF_CPU)))
        return " of waiting";
    if (str_equal(base, STR(EVENT_WALL_CLOCK)))
        return " of wall-clock time, running and waiting";
    if (str_equal(base, STR(EVENT_HEAP)))
        return " allocated";
    if (str_equal(base, STR(EVENT_LEAKS)))
        return " allocated and not freed";
    if (!str_ends(base, STR("-clock")))
        return "";
    return str_ends(event, STR(":u")) ? " of CPU time in user space" : " of CPU time";
}

/* pdiff rounds scaled weights down, which loses much of a count, and little of a time or a size. */
static void choose_old_scale(struct graph *graph, const struct measure *measure)
{
    if (graph->differential && measure->old_scale != 0)
        graph->old_scale =
            measure_is_time(measure) || measure_is_size(measure) ? measure->old_scale : NAN;
}

static void add_old_total(struct graph *graph, struct buffer *out)
{
    weight_t total = tree_old_total(graph->tree, TREE_ROOT);
    if (graph->old_scale > 0)
        total = weight_round(weight_scale(total, 1 / (long double)graph->old_scale), WEIGHT_ONE);
    graph_add_amount(out, graph, total);
    buffer_add_text(out, graph->options->negate ? " in the first" : " before");
    buffer_add_text(out, isnan(graph->old_scale) ? " (scaled), " : ", ");
}

static void add_measured(struct graph *graph, const struct measure *measure, struct buffer *out)
{
    weight_t total = graph->tree->totals.items[TREE_ROOT];
    struct str event = str_from(measure->event ? measure->event : "");
    if (graph->differential)
        add_old_total(graph, out);
    graph_add_amount(out, graph, total);
    buffer_add_text(out, graph->is_time || graph->is_size ? kind_of_amount(event) : "");
    if (graph->differential)
        buffer_add_text(out, graph->options->negate ? " in the second" : " after");
    if (event.len && !str_equal(event, graph->unit)) {
        buffer_add_text(out, DOT);
        buffer_add_str(out, graph_text(graph, event));
    }
    if (measure->period > 1 && !graph->differential) {
        buffer_add_text(out, DOT "about ");
        text_add_grouped(out, (weight_t)round(weight_value(total) / measure->period));
        buffer_add_text(out, " samples");
    }
}

static const char *choose_title(const struct graph *graph, const struct measure *measure)
{
    const struct flame_options *options = graph->options;
    if (options->title && *options->title)
        return options->title;
    if (measure->command)
        return measure->command;
    if (graph->tree->ordered)
        return "Flame Chart";
    if (measure->has_wakers)
        return "Off-Wake Time Flame Graph";
    if (measure_is_size(measure))
        return "Memory Flame Graph";
    return options->inverted ? "Icicle Graph" : "Flame Graph";
}

static void choose_words(struct graph *graph, const struct measure *measure, size_t merged)
{
    const struct flame_options *options = graph->options;
    graph->title = graph_text(graph, str_from(choose_title(graph, measure)));

    SCOPED_BUFFER(words);
    if (measure_is_known(measure) || graph->differential)
        add_measured(graph, measure, &words);
    if (options->subtitle) {
        graph->subtitle = graph_text(graph, str_from(options->subtitle));
    } else {
        graph->subtitle = arena_copy(&graph->arena, buffer_str(&words));
        words.len = 0;
    }
    /* --negate often goes with swapped files, so its words must not say which came earlier. */
    if (graph->differential)
        buffer_printf(
            &words, "%s%s", words.len ? DOT : "",
            options->negate
                ? "red is larger in the first, blue in the second, dashed only in the first"
                : "red grew, blue shrank, dashed vanished");
    if (graph->old_scale != 0)
        buffer_add_text(&words, DOT "shares are compared, as scaled to one total");
    if (measure->has_wakers)
        buffer_printf(&words, "%s" WAKER_SEPARATOR " joins each wait to the stack that ended it",
                      words.len ? DOT : "");
    if (options->reversed)
        buffer_printf(&words, "%sstacks are reversed", words.len ? DOT : "");
    if (graph->lanes) {
        buffer_printf(&words, "%sthe order within a slice of ", words.len ? DOT : "");
        add_duration(&words, graph->rows->timeline->slice_ns);
        buffer_add_text(&words, " is not known");
    }
    if (merged) {
        buffer_printf(&words, "%sthe narrowest ", words.len ? DOT : "");
        text_add_grouped(&words, merged);
        buffer_add_text(&words, " frames are merged");
    }
    graph->footer = arena_copy(&graph->arena, buffer_str(&words));
}

/* What --total adds is the root's own weight, and counts as unchanged. */
static void choose_whole(struct graph *graph)
{
    const struct flame_options *options = graph->options;
    struct tree *tree = graph->tree;
    weight_t *sum = &tree->totals.items[TREE_ROOT];
    if (options->total > *sum) {
        if (graph->differential) {
            array_extend_zeroed(&tree->old_totals, tree->nodes.count);
            tree->old_totals.items[TREE_ROOT] += options->total - *sum;
        }
        *sum = options->total;
    } else if (options->total && options->total < *sum) {
        notice(options->notices,
               "--total is less than the counts add up to, %.15g, so it is ignored",
               weight_value(*sum));
    }
    graph->whole = *sum ? *sum : tree_old_total(tree, TREE_ROOT);
}

bool graph_init(struct graph *graph, struct tree *tree, struct tree_rows *rows,
                const struct profile_summary *summary, const struct flame_options *options,
                struct error *error)
{
    *graph = (struct graph){
        .options = options, .tree = tree, .rows = rows, .differential = summary->is_differential};
    if (!xml_init(&graph->xml, options->encoding, error) ||
        (options->attribute_file && !attributes_load(&graph->attributes, options->attribute_file,
                                                     &graph->xml, options->notices, error)))
        return false;
    if (rows->timeline && !tree->overfull)
        prepare_timeline(graph, &summary->measure);
    if (tree->overfull)
        return fail(error, "the stacks have more distinct frames than the limit of %d",
                    TREE_NODE_LIMIT);
    size_t merged = tree_merge_narrowest(tree, options->frame_limit);
    if (merged)
        notice(options->notices,
               "merged the narrowest %zu frames, to keep to %zu; see --max-frames", merged,
               options->frame_limit);
    prepare_rows(graph);
    choose_unit(graph, summary);
    graph->palette = choose_palette(options, &summary->measure);
    choose_old_scale(graph, &summary->measure);
    choose_words(graph, &summary->measure, merged);
    choose_whole(graph);
    if (graph->differential)
        prepare_differences(graph);
    return prepare_names(graph, error);
}

void graph_deinit(struct graph *graph)
{
    xml_deinit(&graph->xml);
    attributes_deinit(&graph->attributes);
    arena_deinit(&graph->arena);
    free(graph->names);
    free(graph->widths);
}
