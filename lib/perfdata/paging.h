/*
 * perf's samples carry whole pages of stack, and the kernel takes longer to map and unmap those
 * than all else in reading them. Workers can do both.
 */
#pragma once

#include "base/crew.h"
#include "base/str.h"

/* Zeroed leaves each page to be mapped as it is touched. */
struct paging {
    struct crew *crew;
    struct str mapped; /* the latest stretch that the workers have been through */
};

/* `unread` is what is left of a mapped file. */
void paging_map_ahead(struct paging *paging, struct str unread);
/* As munmap(). */
bool paging_unmap(const struct paging *paging, struct str pages);
