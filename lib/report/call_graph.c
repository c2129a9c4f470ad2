#include "report/call_graph.h"

#include "profile/tree.h"

#define LEFT_MARGIN "            "
#define COLUMN_GAP "          "
/*
 * Each function of a stack has a row that repeats the rest of it, which is quadratic. So a longer
 * stretch than perf would show is abridged, but for the row of the function that it ends in.
 */
#define LONGEST_UNFORKED 127
#define KEPT_AT_EACH_END ((size_t)8)
#define PREFETCHED_AHEAD 16

/* Where a row's function is in a stack. */
struct occurrence {
    uint32_t stack, index;
};

typedef ARRAY(struct occurrence) occurrences;

struct amount {
    weight_t weight, samples;
};

/* An occurrence on its way down the tree. */
struct descent {
    struct amount amount;
    const uint32_t *next_frame;
    uint32_t frames_left, node;
};

/* The weight that has come to a node, and that has gone on to its children. */
struct traffic {
    weight_t all, onward;
};

/* A branch that is yet to be drawn, or with node 0 the rest of a fractal's branches. */
struct branch {
    uint32_t node;
    size_t depth;
    struct amount amount;
    double whole;
    bool is_last;
};

struct call_graphs {
    const struct report *report;
    const struct section *section;
    const struct graph_style *style;
    occurrences *by_row;
    struct interner functions;
    uint32_t *function_of_element;

    struct tree tree; /* of the row in hand; its old totals are numbers of samples */
    bool abridges;    /* that row has no time of its own */
    ARRAY(struct descent) descents;
    ARRAY(struct traffic) traffic; /* by node */
    ARRAY(uint32_t) nodes;
    ARRAY(struct branch) pending;
    struct buffer bars; /* by depth: whether a line runs down to a later branch */
};

static void note_occurrence(struct call_graphs *graphs, uint32_t id, struct stack stack,
                            size_t index)
{
    occurrences *own =
        &graphs->by_row[section_row_of(graphs->section, graphs->report, stack, index)];
    if (!own->count || array_last(own).stack != id)
        array_push(own, (struct occurrence){id, (uint32_t)index});
}

/* As in perf: a stack that ends in the function is shown whole, any other from the function on. */
static void find_occurrences(struct call_graphs *graphs)
{
    const struct stacks *stacks = &graphs->section->stacks;
    bool upward = graphs->style->from_callee;
    for (uint32_t id = 0; id < stacks_count(stacks); id++) {
        struct stack stack = stacks_get(stacks, id);
        uint32_t leaf_row = section_row_of(graphs->section, graphs->report, stack,
                                           report_leaf_of(graphs->report, stack));
        array_push(&graphs->by_row[leaf_row],
                   (struct occurrence){id, upward ? (uint32_t)stack.depth - 1 : 1});
        for (size_t i = 1; graphs->style->children && i < stack.depth; i++)
            note_occurrence(graphs, id, stack, upward ? stack.depth - i : i);
    }
}

struct call_graphs *call_graphs_create(const struct report *report, const struct section *section,
                                       const struct graph_style *style)
{
    struct call_graphs *graphs = memory_new(struct call_graphs);
    *graphs = (struct call_graphs){report, section, style,
                                   memory_zeroed(section->rows.count, sizeof(occurrences))};
    graphs->function_of_element = memory_zeroed(report->elements.count, sizeof(uint32_t));
    for (size_t i = 0; i < report->elements.count; i++)
        graphs->function_of_element[i] =
            intern(&graphs->functions, report->elements.items[i].function);
    find_occurrences(graphs);
    return graphs;
}

void call_graphs_destroy(struct call_graphs *graphs)
{
    if (!graphs)
        return;
    for (size_t row = 0; row < graphs->section->rows.count; row++)
        array_deinit(&graphs->by_row[row]);
    free(graphs->by_row);
    interner_deinit(&graphs->functions);
    free(graphs->function_of_element);
    array_deinit(&graphs->descents);
    array_deinit(&graphs->traffic);
    array_deinit(&graphs->nodes);
    array_deinit(&graphs->pending);
    buffer_deinit(&graphs->bars);
    free(graphs);
}

static bool is_heavy(const struct call_graphs *graphs, double weight, double whole)
{
    return weight > 0 && 100 * weight >= graphs->style->threshold * whole;
}

static void end_descent(struct call_graphs *graphs, const struct descent *descent)
{
    struct tree *tree = &graphs->tree;
    array_extend_zeroed(&tree->old_totals, tree->nodes.count);
    tree->totals.items[descent->node] += descent->amount.weight;
    tree->old_totals.items[descent->node] += descent->amount.samples;
}

/* A fractal's threshold is of the parent without its own time, and the others' of all samples. */
static bool is_worth_descending(const struct call_graphs *graphs, uint32_t node)
{
    const struct traffic *traffic = graphs->traffic.items;
    double whole = graphs->style->type == GRAPH_FRACTAL
                       ? weight_value(traffic[graphs->tree.nodes.items[node].parent].onward)
                       : graphs->section->total;
    return node == TREE_ROOT || is_heavy(graphs, weight_value(traffic[node].all), whole);
}

/* Takes each descent one frame further, or ends it. */
static void descend(struct call_graphs *graphs)
{
    struct tree *tree = &graphs->tree;
    ptrdiff_t step = graphs->style->from_callee ? -1 : 1;
    size_t kept = 0;
    array_each (descent, &graphs->descents) {
        tree->overfull |= tree->nodes.count == TREE_NODE_LIMIT;
        if (!descent->frames_left || tree->overfull ||
            !is_worth_descending(graphs, descent->node)) {
            end_descent(graphs, descent);
            continue;
        }
        graphs->descents.items[kept++] = *descent;
    }
    graphs->descents.count = kept;
    array_each (descent, &graphs->descents) {
        if (graphs->descents.items + kept - descent > PREFETCHED_AHEAD)
            __builtin_prefetch(descent[PREFETCHED_AHEAD].next_frame);
        uint32_t parent = descent->node;
        descent->node =
            tree_find_or_add(tree, parent, graphs->function_of_element[*descent->next_frame]);
        if (--descent->frames_left)
            descent->next_frame += step;
        array_extend_zeroed(&graphs->traffic, tree->nodes.count);
        graphs->traffic.items[parent].onward += descent->amount.weight;
        graphs->traffic.items[descent->node].all += descent->amount.weight;
    }
}

/*
 * A level at a time, so as to stop at each node that is too light to be drawn. Nearly all of a
 * large tree lies below those.
 */
static void grow_tree(struct call_graphs *graphs, uint32_t row)
{
    const struct stacks *stacks = &graphs->section->stacks;
    tree_init(&graphs->tree, false);
    graphs->traffic.count = 0;
    array_extend_zeroed(&graphs->traffic, 1);
    array_each (occurrence, &graphs->by_row[row]) {
        struct stack stack = stacks_get(stacks, occurrence->stack);
        size_t depth =
            graphs->style->from_callee ? occurrence->index : stack.depth - occurrence->index;
        struct amount amount = {stacks->weights.items[occurrence->stack],
                                weight_of(stacks->samples.items[occurrence->stack])};
        array_push(&graphs->descents, (struct descent){amount, stack.names + occurrence->index,
                                                       (uint32_t)depth, TREE_ROOT});
    }
    while (graphs->descents.count)
        descend(graphs);
}

static struct str name_of(const struct call_graphs *graphs, uint32_t node)
{
    return interner_text(&graphs->functions, graphs->tree.nodes.items[node].name);
}

static double weight_at(const struct call_graphs *graphs, uint32_t node)
{
    return weight_value(graphs->tree.totals.items[node]);
}

static struct amount amount_at(const struct call_graphs *graphs, uint32_t node)
{
    return (struct amount){graphs->tree.totals.items[node], tree_old_total(&graphs->tree, node)};
}

static int by_weight(const void *left, const void *right, void *context)
{
    const struct call_graphs *graphs = context;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    int order = THREE_WAY(graphs->tree.totals.items[b], graphs->tree.totals.items[a]);
    return order ? order : str_compare(name_of(graphs, a), name_of(graphs, b));
}

static void note_if_heavy(struct call_graphs *graphs, uint32_t node, double whole)
{
    if (is_heavy(graphs, weight_at(graphs, node), whole))
        array_push(&graphs->nodes, node);
}

static void sort_nodes(struct call_graphs *graphs)
{
    if (graphs->nodes.count)
        qsort_r(graphs->nodes.items, graphs->nodes.count, sizeof(uint32_t), by_weight, graphs);
}

static void print_value(const struct call_graphs *graphs, struct amount amount, double whole,
                        struct buffer *out)
{
    if (graphs->style->value == GRAPH_PERCENT)
        buffer_printf(out, "%.2f%%", 100 * weight_value(amount.weight) / whole);
    else
        weight_print(out, graphs->style->value == GRAPH_PERIOD ? amount.weight : amount.samples,
                     false);
}

/* Before the tree is summed, each node has the weight of the chains that end in it. */
static void print_chains(struct call_graphs *graphs, struct writer *writer)
{
    struct buffer *out = &writer->buffer;
    bool is_flat = graphs->style->type == GRAPH_FLAT;
    graphs->nodes.count = 0;
    for (uint32_t node = 1; node < graphs->tree.nodes.count; node++)
        note_if_heavy(graphs, node, graphs->section->total);
    sort_nodes(graphs);

    tree_nodes path = {0};
    array_each (end, &graphs->nodes) {
        buffer_add_text(out, is_flat ? "           " : "");
        print_value(graphs, amount_at(graphs, *end), graphs->section->total, out);
        tree_path_to(&graphs->tree, *end, &path);
        array_each (node, &path) {
            const char *gap = node == path.items ? " " : ";";
            buffer_add_text(out, is_flat ? "\n                " : gap);
            buffer_add_str(out, name_of(graphs, *node));
        }
        buffer_add_text(out, is_flat ? "\n\n" : "\n");
        writer_drain(writer);
    }
    array_deinit(&path);
}

/* The one child that all of a node's weight goes on to, or 0. */
static uint32_t only_branch(const struct call_graphs *graphs, uint32_t node)
{
    uint32_t child = graphs->tree.nodes.items[node].first_child;
    return child && graphs->tree.totals.items[child] == graphs->tree.totals.items[node] ? child : 0;
}

static void push_branches(struct call_graphs *graphs, uint32_t parent, size_t depth)
{
    bool is_fractal = graphs->style->type == GRAPH_FRACTAL;
    struct amount rest = amount_at(graphs, parent);
    /* As in perf, a fractal's branch is divided without its own time. Its trunk is divided whole,
     * but the threshold leaves out the trunk's own time too. */
    weight_t below = rest.weight - tree_self(&graphs->tree, parent);
    if (depth > 0) {
        rest.weight = below;
        rest.samples -= tree_old_self(&graphs->tree, parent);
    }
    double whole = is_fractal ? weight_value(rest.weight) : graphs->section->total;
    graphs->nodes.count = 0;
    tree_each_child (child, &graphs->tree, parent)
        note_if_heavy(graphs, child, is_fractal ? weight_value(below) : whole);
    sort_nodes(graphs);

    array_each (child, &graphs->nodes) {
        rest.weight -= amount_at(graphs, *child).weight;
        rest.samples -= amount_at(graphs, *child).samples;
    }
    size_t before = graphs->pending.count;
    if (is_fractal && rest.weight && graphs->nodes.count)
        array_push(&graphs->pending, (struct branch){0, depth, rest, whole, true});
    for (size_t i = graphs->nodes.count; i-- > 0;) {
        uint32_t child = graphs->nodes.items[i];
        array_push(&graphs->pending, (struct branch){child, depth, amount_at(graphs, child), whole,
                                                     graphs->pending.count == before});
    }
}

static void print_bars(const struct call_graphs *graphs, const char *margin, size_t count,
                       struct buffer *out)
{
    buffer_add_text(out, margin);
    for (size_t i = 0; i < count; i++) {
        buffer_add_char(out, graphs->bars.bytes[i]);
        buffer_add_text(out, COLUMN_GAP);
    }
}

static void print_name(const struct call_graphs *graphs, uint32_t node, struct buffer *out)
{
    buffer_add_str(out, node ? name_of(graphs, node) : STR("[...]"));
    buffer_add_char(out, '\n');
}

/* Prints the frames that follow `node` without a fork, and returns the last, or `node`. */
static uint32_t print_unforked(const struct call_graphs *graphs, uint32_t node, const char *margin,
                               size_t bar_count, struct buffer *out)
{
    size_t count = 0;
    for (uint32_t at = node; (at = only_branch(graphs, at));)
        count++;
    bool abridges = graphs->abridges && count > LONGEST_UNFORKED;
    for (size_t i = 0; i < count; i++) {
        node = only_branch(graphs, node);
        bool is_shown = !abridges || i < KEPT_AT_EACH_END || i >= count - KEPT_AT_EACH_END;
        if (is_shown || i == KEPT_AT_EACH_END)
            print_bars(graphs, margin, bar_count, out);
        if (is_shown)
            print_name(graphs, node, out);
        else if (i == KEPT_AT_EACH_END)
            buffer_printf(out, "[%zu more frames]\n", count - 2 * KEPT_AT_EACH_END);
    }
    return node;
}

static void print_branch(struct call_graphs *graphs, struct branch branch, const char *margin,
                         struct buffer *out)
{
    graphs->bars.len = branch.depth;
    buffer_add_char(&graphs->bars, '|');
    if (branch.node) {
        print_bars(graphs, margin, branch.depth + 1, out);
        buffer_add_char(out, '\n');
    }
    graphs->bars.bytes[branch.depth] = branch.is_last ? ' ' : '|';
    print_bars(graphs, margin, branch.depth, out);
    buffer_printf(out, "%c--", graphs->bars.bytes[branch.depth]);
    print_value(graphs, branch.amount, branch.whole, out);
    buffer_add_text(out, "--");
    print_name(graphs, branch.node, out);
    if (!branch.node)
        return;
    uint32_t last = print_unforked(graphs, branch.node, margin, branch.depth + 1, out);
    push_branches(graphs, last, branch.depth + 1);
}

static void print_graph(struct call_graphs *graphs, struct writer *writer)
{
    struct buffer *out = &writer->buffer;
    const char *margin = LEFT_MARGIN;
    tree_sum(&graphs->tree);
    uint32_t trunk = only_branch(graphs, TREE_ROOT);
    if (trunk != TREE_ROOT) {
        margin = LEFT_MARGIN "   ";
        buffer_add_text(out, LEFT_MARGIN "|\n" LEFT_MARGIN "---");
        print_name(graphs, trunk, out);
        trunk = print_unforked(graphs, trunk, margin, 0, out);
    }
    push_branches(graphs, trunk, 0);
    bool drew = trunk != TREE_ROOT || graphs->pending.count;
    while (graphs->pending.count) {
        print_branch(graphs, graphs->pending.items[--graphs->pending.count], margin, out);
        writer_drain(writer);
    }
    buffer_add_text(out, drew ? "\n" : "");
}

void call_graphs_print(struct call_graphs *graphs, uint32_t row, struct writer *out)
{
    const struct graph_style *style = graphs->style;
    const struct row *weights = &graphs->section->rows.items[row];
    if (style->type != GRAPH_FRACTAL && 100 * (style->children ? weights->total : weights->self) <
                                            style->threshold * graphs->section->total)
        return;
    graphs->abridges = weights->self <= 0;
    grow_tree(graphs, row);
    (style->type == GRAPH_FLAT || style->type == GRAPH_FOLDED ? print_chains : print_graph)(graphs,
                                                                                            out);
    if (graphs->tree.overfull)
        buffer_printf(&out->buffer, "# stacks past %d distinct frames are left out of this graph\n",
                      TREE_NODE_LIMIT);
    tree_deinit(&graphs->tree);
}
