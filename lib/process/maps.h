/* The lines of /proc/PID/maps. */
#pragma once

#include "event/record.h"

struct maps_line {
    struct record_map map; /* its path points into the text */
    bool is_writable;
};

typedef ARRAY(struct maps_line) maps_lines;

/* Replaces `lines`. They are in the order of their addresses. */
void maps_parse(struct str text, maps_lines *lines);
/* The line that covers the address, or NULL. */
const struct maps_line *maps_find(const maps_lines *lines, uint64_t address);

static inline bool maps_is_same_file(const struct record_map *a, const struct record_map *b)
{
    return a->inode && a->inode == b->inode && a->device == b->device;
}
