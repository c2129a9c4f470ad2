/*
 * A folder that stands for "/" in the paths that a process gives: its container's root, or its
 * chroot. Neither ".." nor a link leads out of it.
 *
 * Any thread may use a root that it holds. Wherever one is taken, NULL is our own.
 */
#pragma once

#include "base/error.h"

#include <stdatomic.h>
#include <stdint.h>

/* The mount matters, as two namespaces can mount different things below one folder. */
struct root_identity {
    uint64_t mount, device, inode;
};

struct root {
    atomic_size_t references;
    int fd; /* -1 if it could not be kept open; then nothing is found in it */
    struct root_identity identity;
    char *location;          /* its path from our root, or from the root of its mount namespace */
    bool is_our_root_folder; /* only what is mounted below it differs from our root */
};

/* False if `fd` is -1. */
bool root_identify(int fd, struct root_identity *identity);
/* Takes over `fd`, an O_PATH descriptor of the folder, or -1. */
struct root *root_create(int fd, bool is_our_root_folder);
/* Each takes NULL. */
struct root *root_hold(struct root *root);
void root_release(struct root *root);

/* An O_PATH descriptor of what the path leads to; or -1 with errno set. */
int root_find(const struct root *root, const char *path);
/* As file_open_regular(). */
PRINTF_LIKE(2) int root_open_regular(const struct root *root, const char *path_format, ...);
