#include "folded/stacks.h"

#include "base/scan.h"

static struct str bytes_of(struct stack stack)
{
    return (struct str){(const char *)stack.names, stack.depth * sizeof *stack.names};
}

uint32_t stacks_add(struct stacks *stacks, struct stack stack, weight_t weight)
{
    uint32_t id = intern(&stacks->sequences, bytes_of(stack));
    array_extend_zeroed(&stacks->weights, (size_t)id + 1);
    stacks->weights.items[id] += weight;
    return id;
}

void stacks_add_all(struct stacks *stacks, const struct stacks *other)
{
    uint32_t *renamed = memory_resize(NULL, interner_count(&other->names), sizeof *renamed);
    for (uint32_t name = 0; name < interner_count(&other->names); name++)
        renamed[name] = intern(&stacks->names, interner_text(&other->names, name));

    ARRAY(uint32_t) names = {0};
    for (uint32_t id = 0; id < stacks_count(other); id++) {
        struct stack stack = stacks_get(other, id);
        array_reserve(&names, stack.depth);
        for (size_t i = 0; i < stack.depth; i++)
            names.items[i] = renamed[stack.names[i]];
        stacks_add(stacks, (struct stack){names.items, stack.depth}, other->weights.items[id]);
    }
    array_deinit(&names);
    free(renamed);
}

void stacks_deinit(struct stacks *stacks)
{
    interner_deinit(&stacks->names);
    interner_deinit(&stacks->sequences);
    array_deinit(&stacks->weights);
}

/* The byte at `at` of the text that starts at frame `frame`, or -1 at the stack's end. */
static int byte_of_text(struct stack stack, size_t frame, struct str name, size_t at)
{
    if (at < name.len)
        return (unsigned char)name.ptr[at];
    return frame + 1 < stack.depth ? ';' : -1;
}

static int compare_stacks(const void *left, const void *right, void *context)
{
    const struct stacks *stacks = context;
    struct stack a = stacks_get(stacks, *(const uint32_t *)left);
    struct stack b = stacks_get(stacks, *(const uint32_t *)right);
    size_t frame = scan_common_prefix(bytes_of(a), bytes_of(b)) / sizeof *a.names;
    if (frame == a.depth || frame == b.depth)
        return THREE_WAY(a.depth, b.depth);

    /* The names differ and hold no semicolon, so they settle it. */
    struct str name_a = interner_text(&stacks->names, a.names[frame]);
    struct str name_b = interner_text(&stacks->names, b.names[frame]);
    size_t at = scan_common_prefix(name_a, name_b);
    return byte_of_text(a, frame, name_a, at) - byte_of_text(b, frame, name_b, at);
}

uint32_t *stacks_sorted_ids(const struct stacks *stacks)
{
    uint32_t count = stacks_count(stacks);
    uint32_t *ids = memory_resize(NULL, count, sizeof *ids);
    for (uint32_t id = 0; id < count; id++)
        ids[id] = id;
    qsort_r(ids, count, sizeof *ids, compare_stacks, (void *)stacks);
    return ids;
}

void stack_print(struct buffer *out, const struct interner *names, struct stack stack)
{
    for (size_t i = 0; i < stack.depth; i++) {
        if (i)
            buffer_add_char(out, ';');
        buffer_add_str(out, interner_text(names, stack.names[i]));
    }
}

void stack_print_line(struct buffer *out, const struct interner *names, struct stack stack,
                      weight_t weight)
{
    stack_print(out, names, stack);
    buffer_add_char(out, ' ');
    weight_print(out, weight, false);
    buffer_add_char(out, '\n');
}

void stacks_print(const struct stacks *stacks, struct writer *out)
{
    uint32_t *ids = stacks_sorted_ids(stacks);
    for (uint32_t i = 0; i < stacks_count(stacks); i++) {
        stack_print_line(&out->buffer, &stacks->names, stacks_get(stacks, ids[i]),
                         stacks->weights.items[ids[i]]);
        writer_drain(out);
    }
    free(ids);
}
