#include "tree/builder.h"

#include "folded/naming.h"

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

void tree_builder_take(void *context, const struct folded_line *line)
{
    struct tree_builder *builder = context;
    struct tree *tree = builder->tree;
    struct stack stack = line->stack;
    if (!builder->reverse && !builder->mark_wakers && !builder->base_count) {
        tree_add(tree, stack, line->shared, line->weight, line->old_weight);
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
    tree_add(tree, (struct stack){names, depth}, 0, line->weight, line->old_weight);
}

void tree_builder_deinit(struct tree_builder *builder)
{
    array_deinit(&builder->names);
}
