#include "base/destination.h"

#include "base/file.h"
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACL_ATTRIBUTE "system.posix_acl_access"

enum {
    MOST_LINKS = 40, /* as in the kernel */
    MOST_TEMPORARY_NAMES = 100,
    TEMPORARY_SUFFIX_ROOM = 24,
    GROUP_SHIFT = 3, /* from S_IRWXO to S_IRWXG */
};

static bool cannot_write(const struct destination *destination, int errnum, struct error *error)
{
    return fail_errno(error, errnum, "%s: cannot write", destination->given_path);
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/*
 * In a folder such as /tmp, anyone can lay a trap under the name that we are about to use. This is
 * the test of fs.protected_symlinks and its kin, which the kernel leaves off by default.
 */
static bool may_be_planted(const struct destination *destination)
{
    const struct stat *folder = &destination->folder_status;
    uid_t owner = destination->status.st_uid;
    return destination->exists && folder->st_mode & S_ISVTX && folder->st_mode & S_IWOTH &&
           owner != geteuid() && owner != folder->st_uid;
}

static bool refuse_planted(const struct destination *destination, struct error *error)
{
    return fail(error,
                "%s: cannot write: %s is another user's, in a folder that everyone shares; "
                "choose another name",
                destination->given_path, destination->path);
}

/* `step` is the path as given, or the text of the link at which the destination now stands. */
static void extend_path(struct destination *destination, const char *step)
{
    struct buffer path = {0};
    if (destination->path && step[0] != '/')
        buffer_add_str(&path, str_between(destination->path, destination->name));
    buffer_add_text(&path, step);
    free(destination->path);
    destination->path = buffer_cstr(&path);
    destination->name = last_part(destination->path);
}

/* Has the kernel find the folder of `step`, and opens what is there without following it. */
static bool move_to(struct destination *destination, const char *step, struct error *error)
{
    SCOPED_FD previous = destination->folder;
    SCOPED_BUFFER(folder);
    buffer_printf(&folder, "%.*s.", (int)(last_part(step) - step), step);
    extend_path(destination, step);
    file_close(&destination->entry);
    destination->folder = openat(previous < 0 ? AT_FDCWD : previous, buffer_cstr(&folder),
                                 O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (destination->folder < 0 || fstat(destination->folder, &destination->folder_status) < 0)
        return cannot_write(destination, errno, error);
    if (!destination->name[0])
        return cannot_write(destination, step[0] ? EISDIR : ENOENT, error);

    destination->entry =
        openat(destination->folder, destination->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    destination->exists = destination->entry >= 0;
    if (destination->exists ? fstat(destination->entry, &destination->status) < 0 : errno != ENOENT)
        return cannot_write(destination, errno, error);
    return true;
}

static bool follow_link(struct destination *destination, struct error *error)
{
    if (may_be_planted(destination))
        return refuse_planted(destination, error);
    /* The kernel may have reasons of its own: a nosymfollow mount, or a security module. */
    struct stat target;
    if (fstatat(destination->folder, destination->name, &target, 0) < 0 && errno != ENOENT)
        return cannot_write(destination, errno, error);

    char text[PATH_MAX];
    ssize_t len = readlinkat(destination->entry, "", text, sizeof text - 1);
    if (len < 0)
        return cannot_write(destination, errno, error);
    text[len] = '\0';
    return move_to(destination, text, error);
}

static bool use_descriptor(struct destination *destination, int fd, struct error *error)
{
    destination->kind = DESTINATION_DESCRIPTOR;
    destination->descriptor = fd;
    destination->exists = true;
    /* All that this process opens for itself is close-on-exec, and nothing that it was given. */
    if (fstat(fd, &destination->status) < 0 || fcntl(fd, F_GETFD) & FD_CLOEXEC ||
        (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return cannot_write(destination, EBADF, error);
    return true;
}

/* A link in /proc stands for an open file, whatever its text says. Only the kernel can follow it.
 */
static bool is_in_proc(const struct destination *destination)
{
    struct statfs file_system;
    return fstatfs(destination->folder, &file_system) == 0 &&
           file_system.f_type == PROC_SUPER_MAGIC;
}

static bool use_proc_link(struct destination *destination, struct error *error)
{
    if (fstatat(destination->folder, destination->name, &destination->status, 0) < 0)
        return cannot_write(destination, errno, error);
    uint64_t fd;
    struct stat ours;
    if (str_to_decimal(str_from(destination->name), &fd) && fd <= INT_MAX &&
        fstat((int)fd, &ours) == 0 && is_same_file(&ours, &destination->status))
        return use_descriptor(destination, (int)fd, error);
    destination->kind = DESTINATION_IN_PLACE;
    return true;
}

static bool use_file(struct destination *destination, struct error *error)
{
    destination->kind = DESTINATION_FILE;
    if (!destination->exists && is_in_proc(destination))
        return cannot_write(destination, ENOENT, error);
    if (faccessat(destination->folder, ".", W_OK, AT_EACCESS) < 0)
        return cannot_write(destination, errno, error);
    /* Replacing a planted file is safe, but the kernel allows it only to root and the folder's
     * owner. */
    if (may_be_planted(destination) && geteuid() != 0 &&
        geteuid() != destination->folder_status.st_uid)
        return refuse_planted(destination, error);
    return true;
}

static bool use_in_place(struct destination *destination, struct error *error)
{
    destination->kind = DESTINATION_IN_PLACE;
    if (S_ISDIR(destination->status.st_mode))
        return cannot_write(destination, EISDIR, error);
    return !may_be_planted(destination) || refuse_planted(destination, error);
}

static bool look_up(struct destination *destination, const char *path, struct error *error)
{
    /* These two hold even where /dev or /proc is missing. */
    if (strcmp(path, DESTINATION_STDOUT) == 0)
        return use_descriptor(destination, STDOUT_FILENO, error);
    if (strcmp(path, DESTINATION_STDERR) == 0)
        return use_descriptor(destination, STDERR_FILENO, error);

    if (!move_to(destination, path, error))
        return false;
    for (int links = 0; destination->exists && S_ISLNK(destination->status.st_mode); links++) {
        if (is_in_proc(destination))
            return use_proc_link(destination, error);
        if (links == MOST_LINKS)
            return cannot_write(destination, ELOOP, error);
        if (!follow_link(destination, error))
            return false;
    }
    if (destination->exists && !S_ISREG(destination->status.st_mode))
        return use_in_place(destination, error);
    return use_file(destination, error);
}

struct destination *destination_find(const char *path, struct error *error)
{
    struct destination *destination = memory_new(struct destination);
    *destination = (struct destination){
        .given_path = memory_strdup(path), .descriptor = -1, .folder = -1, .entry = -1};
    if (look_up(destination, path, error))
        return destination;
    destination_destroy(destination);
    return NULL;
}

void destination_destroy(struct destination *destination)
{
    if (!destination)
        return;
    if (destination->temporary_path)
        unlinkat(destination->folder, last_part(destination->temporary_path), 0);
    file_close(&destination->entry);
    file_close(&destination->folder);
    free(destination->given_path);
    free(destination->path);
    free(destination->temporary_path);
    free(destination);
}

/* The openers below return -1 with errno set. */

static int open_in_place(const struct destination *destination)
{
    int flags = O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC;
    /* A serial line would wait for its carrier. Writes wait all the same: see file_write_all(). */
    if (S_ISCHR(destination->status.st_mode))
        flags |= O_NONBLOCK;
    int fd = openat(destination->folder, destination->name,
                    is_in_proc(destination) ? flags : flags | O_NOFOLLOW);
    struct stat opened;
    if (fd >= 0 && (fstat(fd, &opened) < 0 || !is_same_file(&opened, &destination->status))) {
        file_close(&fd);
        errno = ESTALE;
    }
    return fd;
}

/* With an ACL, the group's bits of the mode are its mask, and would mean more without it. */
static bool copy_acl(int from, int to)
{
    SCOPED_BUFFER(path);
    SCOPED_BUFFER(acl);
    buffer_printf(&path, "/proc/self/fd/%d", from);
    ssize_t size = getxattr(buffer_cstr(&path), ACL_ATTRIBUTE, buffer_reserve(&acl, XATTR_SIZE_MAX),
                            XATTR_SIZE_MAX);
    if (size > 0)
        return fsetxattr(to, ACL_ATTRIBUTE, acl.bytes, (size_t)size, 0) == 0;
    fremovexattr(to, ACL_ATTRIBUTE);
    return true;
}

/* What cannot be copied leaves the new file more private than the old, never less. */
static void copy_permissions(const struct destination *destination, int fd)
{
    const struct stat *old = &destination->status;
    mode_t mode = old->st_mode & ACCESSPERMS;
    if (fchown(fd, (uid_t)-1, old->st_gid) < 0 || !copy_acl(destination->entry, fd))
        mode &= (mode_t)~S_IRWXG | (mode & S_IRWXO) << GROUP_SHIFT;
    fchmod(fd, mode);
    (void)!fchown(fd, old->st_uid, (gid_t)-1);
}

/* A name may be taken by what a killed process of the same id left behind. */
static int create_temporary(struct destination *destination, mode_t mode)
{
    struct str folder = str_between(destination->path, destination->name);
    struct str stem = str_head(str_from(destination->name), NAME_MAX - TEMPORARY_SUFFIX_ROOM);
    for (int attempt = 0; attempt < MOST_TEMPORARY_NAMES; attempt++) {
        struct buffer path = {0};
        buffer_add_str(&path, folder);
        buffer_add_str(&path, stem);
        buffer_printf(&path, ".%d-%d.part", getpid(), attempt);
        int fd = openat(destination->folder, last_part(buffer_cstr(&path)),
                        O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (fd >= 0) {
            destination->temporary_path = path.bytes;
            return fd;
        }
        buffer_deinit(&path);
        if (errno != EEXIST)
            break;
    }
    return -1;
}

static int open_replacement(struct destination *destination)
{
    if (!destination->exists)
        return create_temporary(destination, DEFFILEMODE);
    /* Whoever planted it must not come to own the output, or gain more than the umask allows. */
    if (may_be_planted(destination))
        return create_temporary(destination, destination->status.st_mode & DEFFILEMODE);
    int fd = create_temporary(destination, S_IRUSR | S_IWUSR);
    if (fd >= 0)
        copy_permissions(destination, fd);
    file_close(&destination->entry);
    return fd;
}

int destination_open(struct destination *destination, struct error *error)
{
    int fd;
    if (destination->kind == DESTINATION_FILE)
        fd = open_replacement(destination);
    else if (destination->kind == DESTINATION_DESCRIPTOR)
        fd = fcntl(destination->descriptor, F_DUPFD_CLOEXEC, 0);
    else
        fd = open_in_place(destination);
    if (fd < 0)
        cannot_write(destination, errno, error);
    return fd;
}

bool destination_commit(struct destination *destination, struct error *error)
{
    if (!destination->temporary_path)
        return true;
    if (renameat(destination->folder, last_part(destination->temporary_path), destination->folder,
                 destination->name) < 0)
        return cannot_write(destination, errno, error);
    free(destination->temporary_path);
    destination->temporary_path = NULL;
    return true;
}

bool destination_check_old(const struct destination *destination, struct error *error)
{
    SCOPED_BUFFER(old);
    struct stat status;
    buffer_printf(&old, "%s.old", destination->name);
    if (destination->exists &&
        fstatat(destination->folder, buffer_cstr(&old), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        !S_ISREG(status.st_mode))
        return fail(error, "%s: cannot keep it as %s.old, which is not a regular file; remove one",
                    destination->given_path, destination->path);
    return true;
}

int destination_open_keeping_old(struct destination *destination, struct error *error)
{
    int folder = destination->folder;
    SCOPED_BUFFER(old);
    buffer_printf(&old, "%s.old", destination->name);
    if (!destination_check_old(destination, error))
        return -1;
    if (destination->exists && renameat(folder, destination->name, folder, buffer_cstr(&old)) < 0) {
        error_set(error, errno, "%s: cannot keep it as %s.old", destination->given_path,
                  destination->path);
        return -1;
    }
    int fd = openat(folder, destination->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                    S_IRUSR | S_IWUSR);
    if (fd < 0)
        cannot_write(destination, errno, error);
    return fd;
}
