#include "process/address_space.h"

void space_map(struct space *space, struct mapping mapping)
{
    if (mapping.end <= mapping.start)
        return;
    struct mapping *items = array_reserve(&space->mappings, space->mappings.count + 2);
    size_t first = array_upper_bound(&space->mappings, mapping.start);
    if (first > 0 && items[first - 1].end > mapping.start)
        first--;
    size_t after = array_upper_bound(&space->mappings, mapping.end - 1);

    /* What replaces first..after: the new mapping, and the ends of old ones that stick out. */
    struct mapping pieces[3];
    size_t count = 0;
    if (first < after && items[first].start < mapping.start) {
        pieces[count] = items[first];
        pieces[count++].end = mapping.start;
    }
    pieces[count++] = mapping;
    if (first < after && items[after - 1].end > mapping.end) {
        pieces[count] = items[after - 1];
        pieces[count].file_offset += mapping.end - pieces[count].start;
        pieces[count++].start = mapping.end;
    }
    memmove(items + first + count, items + after, (space->mappings.count - after) * sizeof *items);
    memcpy(items + first, pieces, count * sizeof *items);
    space->mappings.count += count - (after - first);
}

void space_copy(struct space *space, const struct space *from)
{
    space->mappings.count = 0;
    array_each (mapping, &from->mappings)
        array_push(&space->mappings, *mapping);
}

void space_deinit(struct space *space)
{
    array_deinit(&space->mappings);
}
