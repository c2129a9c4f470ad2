#include "symbol/root.h"

#include "base/file.h"
#include "base/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Components that one lookup may pass, so that links cannot keep it going. */
enum {
    MOST_STEPS = 1024
};

bool root_identify(int fd, struct root_identity *identity)
{
    struct file_stamp stamp;
    if (!file_stamp_read(fd, &stamp))
        return false;
    *identity = (struct root_identity){procfs_mount_of(fd), stamp.device, stamp.inode};
    return true;
}

struct root *root_create(int fd, bool is_our_root_folder)
{
    struct root *root = memory_new(struct root);
    root->references = 1;
    root->fd = fd;
    root->location = procfs_path_of(fd);
    root->is_our_root_folder = is_our_root_folder;
    return root;
}

struct root *root_hold(struct root *root)
{
    if (root)
        root->references++;
    return root;
}

void root_release(struct root *root)
{
    if (!root || --root->references)
        return;
    file_close(&root->fd);
    free(root->location);
    free(root);
}

/* openat2() can do this, but not before Linux 5.6, nor under the seccomp filters of that time. */
struct lookup {
    const struct root *root;
    int at;                /* -1 at the root */
    struct buffer reached; /* the path to `at`, with no link or dots in it */
    struct buffer rest;
};

static void prepend(struct lookup *lookup, struct str path)
{
    SCOPED_BUFFER(old);
    old = lookup->rest;
    lookup->rest = (struct buffer){0};
    buffer_printf(&lookup->rest, "%.*s/%.*s", STR_ARG(path), STR_ARG(buffer_str(&old)));
}

static void return_to_root(struct lookup *lookup)
{
    file_close(&lookup->at);
    lookup->reached.len = 0;
}

/* From the root again, as the folder may have been moved out of it meanwhile. */
static void go_up(struct lookup *lookup)
{
    struct str reached = buffer_str(&lookup->reached);
    prepend(lookup, str_head(reached, reached.len - str_basename(reached).len));
    return_to_root(lookup);
}

static bool go_down(struct lookup *lookup, const char *name)
{
    struct stat status;
    SCOPED_FD next = openat(lookup->at < 0 ? lookup->root->fd : lookup->at, name,
                            O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (next < 0 || fstat(next, &status) < 0)
        return false;
    if (!S_ISLNK(status.st_mode)) {
        file_close(&lookup->at);
        lookup->at = file_take(&next);
        buffer_printf(&lookup->reached, "/%s", name);
        return true;
    }
    char target[PATH_MAX];
    ssize_t len = readlinkat(next, "", target, sizeof target);
    if (len <= 0)
        return false;
    if (target[0] == '/')
        return_to_root(lookup);
    prepend(lookup, (struct str){target, (size_t)len});
    return true;
}

static bool follow(struct lookup *lookup)
{
    SCOPED_BUFFER(name);
    for (int steps = 0; lookup->rest.len; steps++) {
        struct str rest = buffer_str(&lookup->rest);
        name.len = 0;
        buffer_add_str(&name, str_take_until(&rest, '/'));
        buffer_consume(&lookup->rest, lookup->rest.len - rest.len);
        if (steps == MOST_STEPS) {
            errno = ELOOP;
            return false;
        }
        if (str_equal(buffer_str(&name), STR("..")))
            go_up(lookup);
        else if (name.len && !str_equal(buffer_str(&name), STR(".")) &&
                 !go_down(lookup, buffer_cstr(&name)))
            return false;
    }
    if (lookup->at < 0)
        lookup->at = fcntl(lookup->root->fd, F_DUPFD_CLOEXEC, 0);
    return true;
}

static int find_inside(const struct root *root, struct str path)
{
    struct lookup lookup = {.root = root, .at = -1};
    buffer_add_str(&lookup.rest, path);
    if (!follow(&lookup))
        file_close(&lookup.at);
    buffer_deinit(&lookup.reached);
    buffer_deinit(&lookup.rest);
    return lookup.at;
}

int root_find(const struct root *root, const char *path)
{
    if (!root)
        return open(path, O_PATH | O_CLOEXEC);
    /* Records give a path as the process sees it. /proc gives it from outside a chroot. */
    struct str inner = str_from(path);
    int fd = find_inside(root, inner);
    if (fd < 0 && root->location[0] && str_take(&inner, str_from(root->location)) &&
        str_starts(inner, STR("/")))
        fd = find_inside(root, inner);
    return fd;
}

int root_open_regular(const struct root *root, const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    int len = vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);
    if (len >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    if (!root)
        return file_open_regular(path);
    SCOPED_FD found = root_find(root, path);
    return file_reopen_regular(found);
}
