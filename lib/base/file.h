/* Whole reads and writes on file descriptors, and the small files of /proc and /sys. */
#pragma once

#include "base/buffer.h"

#include <sys/types.h>

/* On failure these return false, or -1, with errno set. */
MUST_CHECK bool file_write_all(int fd, struct str bytes);
MUST_CHECK bool file_write_at(int fd, struct str bytes, uint64_t offset);
/* As read(), but waits even where the descriptor does not block. */
MUST_CHECK ssize_t file_read_some(int fd, void *into, size_t size);
/* Appends the rest of the file. */
MUST_CHECK bool file_read_rest(int fd, struct buffer *into);
/* Appends no more than `size` bytes. A file of /proc has the size 0, and may have no end. */
MUST_CHECK bool file_read_up_to(int fd, size_t size, struct buffer *into);
/* Replaces the buffer's contents with those of a file, relative to `folder` or AT_FDCWD. */
MUST_CHECK PRINTF_LIKE(3) bool file_read(int folder, struct buffer *into, const char *path_format,
                                         ...);
/* A file that holds one decimal number, such as a sysctl. */
MUST_CHECK bool file_read_number(const char *path, long long *value);

typedef ARRAY(char *) file_names;

/*
 * Replaces `names` with a folder's entries that match the glob, sorted. None if it cannot be read.
 */
PRINTF_LIKE(4)
void file_list(int folder, const char *glob, file_names *names, const char *path_format, ...);
void file_names_deinit(file_names *names);

/*
 * Opens a regular file for reading. Paths come from recordings and from other users' processes, so
 * a FIFO or device is refused without being opened.
 */
int file_open_regular(const char *path);
/* The same, relative to `folder`. `flags` is O_NOFOLLOW or 0. */
int file_open_regular_at(int folder, const char *path, int flags);
/* The same for what an O_PATH descriptor, which may be -1, is open on. */
int file_reopen_regular(int path_fd);
/* The root of a new mount of proc or tracefs, attached nowhere; or -1. It takes privilege. */
int file_mount_privately(const char *type);

/* Tells one file, and one state of its contents, from another. */
struct file_stamp {
    uint64_t device, inode, size, modified_ns;
};

/* False if `fd` is -1. */
bool file_stamp_read(int fd, struct file_stamp *stamp);

static inline bool file_stamp_equal(const struct file_stamp *a, const struct file_stamp *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* A file with no name, in $TMPDIR. */
int file_open_temporary(struct error *error);
/* A pipe's default 64 KiB makes both ends sleep after every block. Harmless on other files. */
void file_enlarge_pipe(int fd);
/* A profile can need a descriptor for each thread on each CPU, and for each object. */
void file_raise_limit(void);
/* Does nothing for -1, and leaves -1 behind. */
void file_close(int *fd);

/* Moves a descriptor out of a SCOPED_FD. */
static inline int file_take(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

#define SCOPED_FD __attribute__((cleanup(file_close))) int
#define SCOPED_NAMES(name) file_names name __attribute__((cleanup(file_names_deinit))) = {0}
