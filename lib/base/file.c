#include "base/file.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "base/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Whoever shares a pipe or terminal with us may have made it non-blocking, as node does. */
static bool should_retry(int fd, short events)
{
    return errno == EINTR ||
           (errno == EAGAIN && TEMP_FAILURE_RETRY(poll(&(struct pollfd){fd, events}, 1, -1)) > 0);
}

ssize_t file_read_some(int fd, void *into, size_t size)
{
    ssize_t done;
    do
        done = read(fd, into, size);
    while (done < 0 && should_retry(fd, POLLIN));
    return done;
}

bool file_write_all(int fd, struct str bytes)
{
    while (bytes.len) {
        ssize_t done = write(fd, bytes.ptr, bytes.len);
        if (done >= 0)
            bytes = str_skip(bytes, (size_t)done);
        else if (!should_retry(fd, POLLOUT))
            return false;
    }
    return true;
}

bool file_write_at(int fd, struct str bytes, uint64_t offset)
{
    return lseek(fd, (off_t)offset, SEEK_SET) >= 0 && file_write_all(fd, bytes);
}

bool file_read_up_to(int fd, size_t size, struct buffer *into)
{
    while (size) {
        ssize_t done = file_read_some(fd, buffer_reserve(into, size), size);
        if (done <= 0)
            return done == 0;
        into->len += (size_t)done;
        size -= (size_t)done;
    }
    return true;
}

bool file_read_rest(int fd, struct buffer *into)
{
    const size_t step = 64 * KIB;
    for (;;) {
        ssize_t done = TEMP_FAILURE_RETRY(read(fd, buffer_reserve(into, step), step));
        if (done <= 0)
            return done == 0;
        into->len += (size_t)done;
    }
}

bool file_read(int folder, struct buffer *into, const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);

    into->len = 0;
    SCOPED_FD fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && file_read_rest(fd, into);
}

bool file_read_number(const char *path, long long *value)
{
    SCOPED_BUFFER(text);
    if (!file_read(AT_FDCWD, &text, "%s", path))
        return false;
    char *end;
    *value = strtoll(buffer_cstr(&text), &end, 10);
    errno = EINVAL;
    return end != text.bytes;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void file_list(int folder, const char *glob, file_names *names, const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);

    file_names_deinit(names);
    int fd = openat(folder, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing) {
        file_close(&fd);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (fnmatch(glob, entry->d_name, FNM_PERIOD) == 0)
            array_push(names, memory_strdup(entry->d_name));
    closedir(listing);
    array_sort(names, compare_names);
}

void file_names_deinit(file_names *names)
{
    array_each (name, names)
        free(*name);
    array_deinit(names);
}

void file_raise_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool is_regular(int fd)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return false;
    errno = EINVAL;
    return S_ISREG(status.st_mode);
}

/* O_NONBLOCK, so as not to wait for the holder of a lease. */
int file_reopen_regular(int path_fd)
{
    return is_regular(path_fd) ? procfs_reopen(path_fd, O_RDONLY | O_NONBLOCK) : -1;
}

int file_open_regular_at(int folder, const char *path, int flags)
{
    bool can_reopen = procfs_has_self();
    SCOPED_FD found = openat(folder, path, O_PATH | O_CLOEXEC | flags);
    if (can_reopen)
        return file_reopen_regular(found);
    return is_regular(found)
               ? openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags)
               : -1;
}

int file_open_regular(const char *path)
{
    return file_open_regular_at(AT_FDCWD, path, 0);
}

int file_mount_privately(const char *type)
{
    enum {
        CLOSE_ON_EXEC = 1,
        CREATE = 6
    }; /* from <linux/mount.h>, since Linux 5.2 */
    SCOPED_FD context = (int)syscall(SYS_fsopen, type, CLOSE_ON_EXEC);
    if (context < 0 || syscall(SYS_fsconfig, context, CREATE, NULL, NULL, 0) < 0)
        return -1;
    return (int)syscall(SYS_fsmount, context, CLOSE_ON_EXEC, 0);
}

bool file_stamp_read(int fd, struct file_stamp *stamp)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return false;
    *stamp = (struct file_stamp){status.st_dev, status.st_ino, (uint64_t)status.st_size,
                                 clock_ns_of(status.st_mtim)};
    return true;
}

int file_open_temporary(struct error *error)
{
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder)
        folder = P_tmpdir;
    SCOPED_BUFFER(path);
    buffer_printf(&path, "%s/pflame-XXXXXX", folder);
    int fd = mkostemp(buffer_cstr(&path), O_CLOEXEC);
    if (fd < 0)
        error_set(error, errno, "cannot make a temporary file in %s (set TMPDIR to move it)",
                  folder);
    else
        unlink(path.bytes);
    return fd;
}

void file_enlarge_pipe(int fd)
{
    fcntl(fd, F_SETPIPE_SZ, (int)MIB);
}

void file_close(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}
