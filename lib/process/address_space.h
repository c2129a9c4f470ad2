/* The code that is mapped in one address space. Zeroed is empty. */
#pragma once

#include "symbol/object.h"

struct mapping {
    uint64_t start, end;
    uint64_t file_offset;
    struct object *object; /* NULL for anonymous memory */
};

struct space {
    ARRAY(struct mapping) mappings; /* in order, and not overlapping */
    size_t last_hit;
};

/* The kernel reports no unmapping, so a new mapping displaces whatever it overlaps. */
void space_map(struct space *space, struct mapping mapping);
void space_copy(struct space *space, const struct space *from);
void space_deinit(struct space *space);

static inline const struct mapping *space_find(struct space *space, uint64_t address)
{
    const struct mapping *mappings = space->mappings.items;
    size_t at = space->last_hit;
    if (at < space->mappings.count && address >= mappings[at].start && address < mappings[at].end)
        return &mappings[at];
    at = array_upper_bound(&space->mappings, address);
    if (at == 0 || address >= mappings[at - 1].end)
        return NULL;
    space->last_hit = at - 1;
    return &mappings[at - 1];
}
