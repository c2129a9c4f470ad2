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
    /* Its parent first, and then 0. They may outlive it in its container. */
    int32_t ancestors[KNOWN_ANCESTORS];
};

/* Sets the object's state and root. It never waits for a download. */
void mapped_file_open(struct object *object, const struct mapper *mapper, struct roots *roots,
                      const struct search *search);
/* The stamp of the file at the object's path, if that has its inode. Much cheaper than opening. */
bool mapped_file_stamp(const struct object_identity *identity, const char *path, int32_t pid,
                       struct roots *roots, struct file_stamp *stamp);
