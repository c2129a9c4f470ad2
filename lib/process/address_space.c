#include "process/address_space.h"

#include "base/table.h"

/* A treap: in the order of addresses from left to right, and of random priorities from the top. */
struct mapping_node {
    struct mapping mapping;
    struct mapping_node *left, *right;
    uint32_t references; /* only a node with one may be changed */
    uint32_t priority;
    struct mapping_node *next_to_free;
};

static struct mapping_node *hold(struct mapping_node *node)
{
    if (node)
        node->references++;
    return node;
}

static void let_go(struct mapping_node *node, struct mapping_node **to_free)
{
    if (node && --node->references == 0) {
        node->next_to_free = *to_free;
        *to_free = node;
    }
}

static void release(struct mapping_node *top)
{
    struct mapping_node *to_free = NULL;
    for (let_go(top, &to_free); to_free;) {
        struct mapping_node *node = to_free;
        to_free = node->next_to_free;
        let_go(node->left, &to_free);
        let_go(node->right, &to_free);
        object_release(node->mapping.object);
        free(node);
    }
}

static struct mapping_node *make_node(struct mapping mapping)
{
    struct mapping_node *node = memory_new(struct mapping_node);
    /* The node's own address is what the author of a recording cannot choose. */
    const uint64_t seed[] = {(uintptr_t)node, mapping.start};
    node->mapping = mapping;
    node->references = 1;
    node->priority = (uint32_t)hash_str((struct str){(const char *)seed, sizeof seed});
    object_hold(mapping.object);
    return node;
}

/* Trades a reference to the node for the only reference to it, or to a copy of it. */
static struct mapping_node *make_private(struct mapping_node *node)
{
    if (node->references == 1)
        return node;
    struct mapping_node *copy = make_node(node->mapping);
    copy->priority = node->priority;
    copy->left = hold(node->left);
    copy->right = hold(node->right);
    node->references--;
    return copy;
}

/* Takes the tree apart into the mappings that start before the address, and the rest. */
static void split(struct mapping_node *node, uint64_t address, struct mapping_node **before,
                  struct mapping_node **rest)
{
    while (node) {
        node = make_private(node);
        if (node->mapping.start < address) {
            *before = node;
            before = &node->right;
            node = node->right;
        } else {
            *rest = node;
            rest = &node->left;
            node = node->left;
        }
    }
    *before = *rest = NULL;
}

/* All of `low` comes before all of `high`. */
static struct mapping_node *join(struct mapping_node *low, struct mapping_node *high)
{
    struct mapping_node *top;
    struct mapping_node **link = &top;
    while (low && high) {
        if (low->priority > high->priority) {
            *link = low = make_private(low);
            link = &low->right;
            low = low->right;
        } else {
            *link = high = make_private(high);
            link = &high->left;
            high = high->left;
        }
    }
    *link = low ? low : high;
    return top;
}

const struct mapping *address_space_from(const struct address_space *space, uint64_t address)
{
    const struct mapping *first = NULL;
    for (const struct mapping_node *node = space->top; node;) {
        if (node->mapping.end <= address) {
            node = node->right;
            continue;
        }
        first = &node->mapping;
        node = first->start <= address ? NULL : node->left;
    }
    return first;
}

/* Puts `added`, which may be NULL, in place of the range, and keeps what sticks out of that. */
static void replace(struct address_space *space, uint64_t start, uint64_t end,
                    const struct mapping *added)
{
    struct mapping head = {start, start};
    struct mapping tail = {end, end};
    for (const struct mapping *old = address_space_from(space, start); old && old->start < end;
         old = address_space_from(space, old->end)) {
        if (old->start < start)
            head = (struct mapping){old->start, start, old->file_offset, old->object};
        if (old->end > end)
            tail =
                (struct mapping){end, old->end, old->file_offset + end - old->start, old->object};
        space->count--;
    }

    struct mapping_node *kept, *removed, *after;
    split(space->top, head.start, &kept, &removed);
    split(removed, end, &removed, &after);
    const struct mapping *pieces[] = {&head, added, &tail};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        if (pieces[i] && pieces[i]->start < pieces[i]->end) {
            kept = join(kept, make_node(*pieces[i]));
            space->count++;
        }
    }
    release(removed);
    space->top = join(kept, after);
    space->last_hit = NULL;
}

void address_space_map(struct address_space *space, struct mapping mapping)
{
    if (mapping.start < mapping.end)
        replace(space, mapping.start, mapping.end, &mapping);
}

void address_space_unmap(struct address_space *space, uint64_t start, uint64_t end)
{
    if (start < end)
        replace(space, start, end, NULL);
}

void address_space_share(struct address_space *space, const struct address_space *from)
{
    struct mapping_node *old = space->top;
    *space = (struct address_space){hold(from->top), from->count};
    release(old);
}

void address_space_deinit(struct address_space *space)
{
    release(space->top);
    *space = (struct address_space){0};
}
