#include "resolve/chain.h"

void kept_chain_clear(struct kept_chain *kept)
{
    array_each (location, &kept->chain.locations)
        object_release(location->object);
    kept->chain.locations.count = 0;
    kept->is_set = false;
}

void kept_chain_set(struct kept_chain *kept, const struct chain *chain)
{
    kept_chain_clear(kept);
    struct chain copy = *chain;
    copy.locations = kept->chain.locations;
    array_each (location, &chain->locations) {
        object_hold(location->object);
        array_push(&copy.locations, *location);
    }
    *kept = (struct kept_chain){copy, true};
}

void kept_chain_swap(struct kept_chain *a, struct kept_chain *b)
{
    struct kept_chain old_a = *a;
    *a = *b;
    *b = old_a;
}

void kept_chain_deinit(struct kept_chain *kept)
{
    kept_chain_clear(kept);
    array_deinit(&kept->chain.locations);
}

size_t chain_kernel_depth(const struct chain *chain)
{
    size_t depth = 0;
    while (depth < chain->locations.count && chain->locations.items[depth].in_kernel)
        depth++;
    return depth;
}

/*
 * An unwound caller is stored as an address inside its call, so that perf names it rightly. Reading
 * it back as a return address steps back one byte more, which is inside that call still.
 */
void chain_encode(struct buffer *out, const struct chain *chain)
{
    array_each (location, &chain->locations) {
        if (location->is_leaf)
            buffer_add_u64(out, location->in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
        buffer_add_u64(out, location->address);
    }
    if (chain->end != WALK_ROOT)
        buffer_add_u64(out, ADDRESS_TRUNCATED);
}
