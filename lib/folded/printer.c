#include "folded/printer.h"

#include "folded/order.h"
#include "folded/timeline_comments.h"

static void print_names(struct buffer *out, const struct interner *names, struct stored_stack stack)
{
    for (size_t i = 0; i < stack.depth; i++) {
        if (i)
            buffer_add_char(out, ';');
        buffer_add_str(out, interner_text(names, stored_stack_name(stack, i)));
    }
}

static void end_line(struct buffer *out, weight_t weight)
{
    buffer_add_char(out, ' ');
    weight_print(out, weight, false);
    buffer_add_char(out, '\n');
}

void folded_print_stack(struct buffer *out, const struct interner *names, struct stack stack)
{
    print_names(out, names,
                (struct stored_stack){stack_bytes(stack).ptr, stack.depth, sizeof *stack.names});
}

void folded_print_line(struct buffer *out, const struct interner *names, struct stack stack,
                       weight_t weight)
{
    folded_print_stack(out, names, stack);
    end_line(out, weight);
}

static void print_stored(const struct stacks *stacks, uint32_t id, weight_t weight,
                         struct writer *out)
{
    print_names(&out->buffer, &stacks->names, stacks_get_stored(stacks, id));
    end_line(&out->buffer, weight);
    writer_drain(out);
}

/* `timeline` may be NULL. */
static void print_sorted(const struct stacks *stacks, const struct timeline *timeline,
                         struct writer *out)
{
    uint32_t *ids = folded_order(stacks);
    for (uint32_t i = 0; i < stacks_count(stacks); i++) {
        stacks_prefetch(stacks, ids + i, stacks_count(stacks) - i);
        if (timeline && stacks->weights.items[ids[i]])
            timeline_comments_print_when(&out->buffer, timeline,
                                         timeline_cells_of(timeline, ids[i]));
        print_stored(stacks, ids[i], stacks->weights.items[ids[i]], out);
    }
    free(ids);
}

void folded_print_stacks(const struct stacks *stacks, struct writer *out)
{
    if (!stacks->ordered)
        print_sorted(stacks, NULL, out);
    array_each (run, &stacks->runs)
        print_stored(stacks, run->stack, run->weight, out);
}

static void print_by_time(const struct stacks *stacks, struct timeline *timeline,
                          struct writer *out)
{
    cells_sort_by_time(&timeline->cells);
    const struct cell *cell = timeline->cells.items, *end = cell + timeline->cells.count;
    while (cell < end) {
        const struct cell *first = cell;
        uint64_t weight = 0;
        while (cell < end && cell_stack(cell) == cell_stack(first) &&
               cell_thread(cell) == cell_thread(first))
            weight += cell++->weight;
        timeline_comments_print_when(&out->buffer, timeline,
                                     (struct cell_range){first, (size_t)(cell - first)});
        print_stored(stacks, cell_stack(first), weight_of(weight), out);
    }
}

void folded_print_timeline(const struct stacks *stacks, struct timeline *timeline,
                           struct writer *out)
{
    timeline_comments_print_opening(&out->buffer, timeline);
    for (uint32_t thread = 0; thread < timeline->threads.count; thread++) {
        timeline_comments_print_thread(&out->buffer, timeline, thread);
        writer_drain(out);
    }
    if (stacks->ordered)
        print_by_time(stacks, timeline, out);
    else
        print_sorted(stacks, timeline, out);
}

void folded_print_comparison(const struct comparison *comparison, bool normalise,
                             struct writer *out)
{
    const struct stacks *stacks = &comparison->stacks;
    uint32_t *ids = folded_order(stacks);
    for (uint32_t i = 0; i < stacks_count(stacks); i++) {
        const weight_t *weights = comparison->weights.items[ids[i]].of;
        weight_t old =
            normalise ? comparison_scale_to_new(comparison, weights[SIDE_OLD]) : weights[SIDE_OLD];
        folded_print_stack(&out->buffer, &stacks->names, stacks_get(stacks, ids[i]));
        buffer_add_char(&out->buffer, ' ');
        weight_print(&out->buffer, old, false);
        buffer_add_char(&out->buffer, ' ');
        weight_print(&out->buffer, weights[SIDE_NEW], false);
        buffer_add_char(&out->buffer, '\n');
        writer_drain(out);
    }
    free(ids);
}
