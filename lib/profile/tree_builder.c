#include "profile/tree_builder.h"

#include "profile/naming.h"

static bool is_base(const struct tree_builder *builder, uint32_t name)
{
    struct str text = interner_text(&builder->tree->names, name);
    for (size_t i = 0; i < builder->base_count; i++)
        if (naming_is_function(text, str_from(builder->bases[i])))
            return true;
    return false;
}

static uint32_t as_waker(struct interner *names, uint32_t name)
{
    struct str text = interner_text(names, name);
    SCOPED_BUFFER(marked);
    naming_drop_mark(&text);
    buffer_add_str(&marked, text);
    buffer_add_text(&marked, "_[w]");
    return intern(names, buffer_str(&marked));
}

static void take_stack(void *context, const struct weighted_stack *weighted)
{
    struct tree_builder *builder = context;
    struct tree *tree = builder->tree;
    struct stack stack = weighted->stack;
    if (!builder->reverse && !builder->mark_wakers && !builder->base_count) {
        tree_add(tree, stack, weighted->shared, weighted->weight, weighted->old_weight);
        return;
    }

    size_t first = builder->base_count ? stack.depth : 1;
    while (builder->base_count && first > 0 && !is_base(builder, stack.names[first - 1]))
        first--;
    if (first-- == 0)
        return;

    size_t depth = stack.depth - first;
    uint32_t *names = array_reserve(&builder->names, depth);
    bool in_waker = false;
    for (size_t i = 0; i < depth; i++) {
        uint32_t name = stack.names[first + i];
        bool is_divider =
            builder->mark_wakers && str_equal(interner_text(&tree->names, name), STR("--"));
        names[builder->reverse ? depth - 1 - i : i] =
            in_waker && !is_divider ? as_waker(&tree->names, name) : name;
        in_waker |= is_divider;
    }
    tree_add(tree, (struct stack){names, depth}, 0, weighted->weight, weighted->old_weight);
}

struct stack_sink tree_builder_sink(struct tree_builder *builder)
{
    return (struct stack_sink){&builder->tree->names, take_stack, builder};
}

void tree_builder_deinit(struct tree_builder *builder)
{
    array_deinit(&builder->names);
}
