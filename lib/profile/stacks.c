#include "profile/stacks.h"

static void extend_runs(struct stacks *stacks, uint32_t id, weight_t weight)
{
    if (stacks->runs.count && array_last(&stacks->runs).stack == id)
        array_last(&stacks->runs).weight += weight;
    else
        array_push(&stacks->runs, (struct stack_run){weight, id});
}

static struct str pack(struct buffer *room, struct stack stack)
{
    uint32_t bits = 0;
    for (size_t i = 0; i < stack.depth; i++)
        bits |= stack.names[i];
    size_t width = bits <= UINT8_MAX    ? sizeof(uint8_t)
                   : bits <= UINT16_MAX ? sizeof(uint16_t)
                                        : sizeof(uint32_t);
    /* The low bytes come first, and each id is written over the zeros of the one before. */
    char *bytes = buffer_reserve(room, stack.depth * width + sizeof(uint32_t));
    for (size_t i = 0; i < stack.depth; i++)
        memcpy(bytes + i * width, &stack.names[i], sizeof(uint32_t));
    bytes[stack.depth * width] = (char)width;
    return (struct str){bytes, stack.depth * width + 1};
}

uint32_t stacks_add(struct stacks *stacks, struct stack stack, weight_t weight)
{
    uint32_t id = intern(&stacks->sequences,
                         stacks->packed ? pack(&stacks->packing, stack) : stack_bytes(stack));
    array_extend_zeroed(&stacks->weights, (size_t)id + 1);
    stacks->weights.items[id] += weight;
    if (stacks->ordered)
        extend_runs(stacks, id, weight);
    return id;
}

void stacks_add_sample(struct stacks *stacks, struct stack stack, weight_t weight)
{
    uint32_t id = stacks_add(stacks, stack, weight);
    array_extend_zeroed(&stacks->samples, (size_t)id + 1);
    stacks->samples.items[id]++;
}

void stacks_add_all(struct stacks *stacks, const struct stacks *other)
{
    uint32_t *renamed = memory_resize(NULL, interner_count(&other->names), sizeof *renamed);
    for (uint32_t name = 0; name < interner_count(&other->names); name++)
        renamed[name] = intern(&stacks->names, interner_text(&other->names, name));

    ARRAY(uint32_t) names = {0};
    for (uint32_t id = 0; id < stacks_count(other); id++) {
        struct stored_stack stack = stacks_get_stored(other, id);
        array_reserve(&names, stack.depth);
        for (size_t i = 0; i < stack.depth; i++)
            names.items[i] = renamed[stored_stack_name(stack, i)];
        stacks_add(stacks, (struct stack){names.items, stack.depth}, other->weights.items[id]);
    }
    array_deinit(&names);
    free(renamed);
}

void stacks_end_adding(struct stacks *stacks)
{
    table_deinit(&stacks->sequences.ids);
}

void stacks_clear(struct stacks *stacks)
{
    interner_deinit(&stacks->sequences);
    array_deinit(&stacks->weights);
    array_deinit(&stacks->samples);
    array_deinit(&stacks->runs);
}

void stacks_deinit(struct stacks *stacks)
{
    stacks_clear(stacks);
    interner_deinit(&stacks->names);
    buffer_deinit(&stacks->packing);
}
