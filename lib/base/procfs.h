/*
 * The way into /proc. What is mounted there may be of another pid namespace, as after `unshare -p`
 * or `nsenter -m`, and then its numbers are those of other processes.
 */
#pragma once

#include "base/buffer.h"

/*
 * The folder of a /proc that numbers tasks as this process does: the usual one, or else a mount of
 * our own that is attached nowhere. -1 if neither is to be had, in which case every path relative
 * to it fails. Do not close it.
 */
int procfs_tasks(void);

/* Opens anew the very file that `fd` is open on, which may be with O_PATH. -1 with errno set. */
int procfs_reopen(int fd, int flags);
/* The path of an open file as the kernel knows it, for the caller to free; empty if unknown. */
char *procfs_path_of(int fd);
/* The id of the mount that an open file is on; 0 if unknown. */
uint64_t procfs_mount_of(int fd);
/* Whether those three can work at all. */
bool procfs_has_self(void);
