/*
 * The code that is mapped in one address space. Zeroed is empty.
 *
 * It is a search tree whose nodes are shared between copies, so a fork costs nothing and a change
 * costs the logarithm of the number of mappings. All copies belong to one thread.
 */
#pragma once

#include "symbol/object.h"

struct mapping {
    uint64_t start, end;
    uint64_t file_offset;
    struct object *object; /* NULL for anonymous memory */
};

struct address_space {
    struct mapping_node *top;
    size_t count;
    const struct mapping *last_hit;
};

/* The mapping displaces whatever it overlaps. The space holds a reference to its object. */
void address_space_map(struct address_space *space, struct mapping mapping);
void address_space_unmap(struct address_space *space, uint64_t start, uint64_t end);
/* Replaces what `space` held. */
void address_space_share(struct address_space *space, const struct address_space *from);
/* Leaves the space empty and usable. */
void address_space_deinit(struct address_space *space);

/* The first mapping that ends after the address, or NULL. Valid until the space changes. */
const struct mapping *address_space_from(const struct address_space *space, uint64_t address);

/* The mapping that covers the address, or NULL. Valid until the space changes. */
static inline const struct mapping *address_space_find(struct address_space *space,
                                                       uint64_t address)
{
    const struct mapping *mapping = space->last_hit;
    if (mapping && address - mapping->start < mapping->end - mapping->start)
        return mapping;
    mapping = address_space_from(space, address);
    if (!mapping || mapping->start > address)
        return NULL;
    return space->last_hit = mapping;
}
