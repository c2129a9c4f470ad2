/* Finds the file behind a mapping of a running process, though it be deleted or in a container. */
#pragma once

#include "process/roots.h"
#include "symbol/search.h"

enum {
    KNOWN_ANCESTORS = 6
};

/* Who mapped it, and where. */
struct mapper {
    int32_t pid;
    uint64_t start, end;
    uint64_t time_ns; /* of the record; 0 for a mapping that /proc has just shown */
    /* Its parent first, and then 0. They may outlive it in its container. */
    int32_t ancestors[KNOWN_ANCESTORS];
};

/*
 * Sets the object's state and root. It never waits for a download. A file of at most `copy_limit`
 * bytes that is not on the root file system is copied, so that the program can unmount that.
 */
void mapped_file_open(struct object *object, const struct mapper *mapper, struct roots *roots,
                      const struct search *search, uint64_t copy_limit);
/* The stamp of the file at the object's path, if that is the one. Much cheaper than opening. */
bool mapped_file_stamp(const struct object *object, const struct mapper *mapper,
                       struct roots *roots, struct file_stamp *stamp);
