#include "profile/wakers.h"

#include "profile/naming.h"

uint32_t wakers_mark(struct interner *names, uint32_t name)
{
    struct str text = interner_text(names, name);
    SCOPED_BUFFER(marked);
    naming_drop_mark(&text);
    buffer_add_str(&marked, text);
    buffer_add_text(&marked, "_[w]");
    return intern(names, buffer_str(&marked));
}

static bool is_marked(const struct interner *names, uint32_t name)
{
    struct str text = interner_text(names, name);
    return naming_drop_mark(&text) == 'w';
}

size_t wakers_own_depth(const struct interner *names, struct stack stack)
{
    size_t depth = stack.depth;
    while (depth && is_marked(names, stack.names[depth - 1]))
        depth--;
    bool has_waker = depth > 1 && depth < stack.depth &&
                     str_equal(interner_text(names, stack.names[depth - 1]), STR(WAKER_SEPARATOR));
    return has_waker ? depth - 1 : stack.depth;
}
