#include "profile/tree_builder.h"

#include "profile/naming.h"
#include "profile/wakers.h"

static bool is_base(const struct tree_builder *builder, uint32_t name)
{
    struct str text = interner_text(&builder->tree->names, name);
    for (size_t i = 0; i < builder->base_count; i++)
        if (naming_is_function(text, str_from(builder->bases[i])))
            return true;
    return false;
}

static struct located_name locate(struct tree_builder *builder, uint32_t name)
{
    array_extend_zeroed(&builder->located, (size_t)name + 1);
    struct located_name *located = &builder->located.items[name];
    if (!located->function && !located->place) {
        struct str text = interner_text(&builder->tree->names, name);
        SCOPED_BUFFER(function);
        naming_add_without_line(&function, text);
        located->function = intern(&builder->tree->names, buffer_str(&function));
        located->place =
            tree_places_add(&builder->rows.places, naming_parse_frame(text, true).srcline);
    }
    return *located;
}

static void copy_stack(struct tree_builder *builder, const struct weighted_stack *weighted)
{
    struct stack stack = weighted->stack;
    uint32_t *names = array_reserve(&builder->names, stack.depth);
    uint32_t *places = array_reserve(&builder->places, stack.depth);
    for (size_t i = 0; i < stack.depth; i++) {
        struct located_name located = {stack.names[i], TREE_NO_PLACE};
        if (weighted->has_lines)
            located = locate(builder, stack.names[i]);
        names[i] = located.function;
        places[i] = located.place;
    }
}

static void mark_wakers(struct interner *texts, uint32_t *names, size_t depth)
{
    bool in_waker = false;
    for (size_t i = 0; i < depth; i++) {
        if (str_equal(interner_text(texts, names[i]), STR(WAKER_SEPARATOR)))
            in_waker = true;
        else if (in_waker)
            names[i] = wakers_mark(texts, names[i]);
    }
}

static void reverse(uint32_t *ids, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        uint32_t id = ids[i];
        ids[i] = ids[count - 1 - i];
        ids[count - 1 - i] = id;
    }
}

/* Of several inputs, the first may have had no lines. Its stacks are the tree's own weights. */
static void start_rows(struct tree_builder *builder)
{
    const struct tree *tree = builder->tree;
    for (uint32_t node = 0; node < tree->nodes.count; node++)
        if (tree->totals.items[node])
            tree_rows_add(&builder->rows, node, (struct tree_route){0}, tree->totals.items[node]);
    builder->keeps_rows = true;
}

static void add_reshaped(struct tree_builder *builder, const struct weighted_stack *weighted)
{
    copy_stack(builder, weighted);
    size_t first = builder->base_count ? weighted->stack.depth : 1;
    while (builder->base_count && first > 0 && !is_base(builder, builder->names.items[first - 1]))
        first--;
    if (first-- == 0)
        return;

    size_t depth = weighted->stack.depth - first;
    uint32_t *names = builder->names.items + first;
    uint32_t *places = builder->places.items + first;
    if (builder->mark_wakers)
        mark_wakers(&builder->tree->names, names, depth);
    if (builder->reverse) {
        reverse(names, depth);
        reverse(places, depth);
    }
    uint32_t node = tree_add(builder->tree, (struct stack){names, depth}, 0, weighted->weight,
                             weighted->old_weight);
    if (!builder->keeps_rows || builder->tree->overfull)
        return;
    builder->latest_row = (uint32_t)builder->rows.all.count;
    struct tree_route route = {places, weighted->has_lines ? depth : 0};
    tree_rows_add(&builder->rows, node, route, weighted->weight);
}

/*
 * With a timeline, a chart is made from the cells, and the input's order would only cost memory.
 * The first stack with cells is the first with weight, so nothing is lost by starting again.
 */
static void set_order_aside(struct tree_builder *builder)
{
    struct tree unordered;
    tree_init(&unordered, false);
    tree_replace_nodes(builder->tree, &unordered);
    builder->rows.all.count = 0;
    builder->owes_order = true;
}

/* The rows are still in the input's order. */
static void restore_order(struct tree_builder *builder)
{
    struct tree *tree = builder->tree;
    struct tree ordered;
    tree_init(&ordered, true);
    ordered.overfull = tree->overfull;
    tree_nodes path = {0};
    array_each (row, &builder->rows.all) {
        tree_path_to(tree, row->node, &path);
        array_each (step, &path)
            *step = tree->nodes.items[*step].name;
        row->node = tree_add(&ordered, (struct stack){path.items, path.count}, 0, row->weight, 0);
    }
    array_deinit(&path);
    tree_replace_nodes(tree, &ordered);
}

static void take_stack(void *context, const struct weighted_stack *weighted)
{
    struct tree_builder *builder = context;
    builder->latest_row = STACK_DROPPED;
    if (weighted->has_cells && builder->tree->ordered)
        set_order_aside(builder);
    if ((weighted->has_lines || weighted->has_cells) && !builder->keeps_rows)
        start_rows(builder);
    if (builder->keeps_rows || builder->reverse || builder->mark_wakers || builder->base_count)
        add_reshaped(builder, weighted);
    else
        tree_add(builder->tree, weighted->stack, weighted->shared, weighted->weight,
                 weighted->old_weight);
}

static uint32_t latest_row(void *context)
{
    const struct tree_builder *builder = context;
    return builder->latest_row;
}

struct stack_sink tree_builder_sink(struct tree_builder *builder)
{
    return (struct stack_sink){&builder->tree->names, take_stack, builder, .takes_lines = true,
                               .id_of_latest = latest_row};
}

void tree_builder_finish(struct tree_builder *builder, struct timeline *timeline)
{
    builder->rows.timeline = timeline;
    if (builder->owes_order && !timeline)
        restore_order(builder);
    tree_finish(builder->tree);
}

void tree_builder_deinit(struct tree_builder *builder)
{
    tree_rows_deinit(&builder->rows);
    array_deinit(&builder->located);
    array_deinit(&builder->names);
    array_deinit(&builder->places);
}
