#include "perfdata/output.h"

#include "base/file.h"

#include <fcntl.h>
#include <unistd.h>

static bool is_open_as(const struct destination *destination, int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && is_same_file(&status, &destination->status);
}

static bool refuse(const struct destination *destination, const char *reason, struct error *error)
{
    return fail(error, "%s: a recording needs %s", destination->given_path, reason);
}

static bool check_open_file(const struct destination *destination, struct error *error)
{
    int fd = destination->descriptor;
    if (destination->kind != DESTINATION_DESCRIPTOR || destination->status.st_size > 0 ||
        fcntl(fd, F_GETFL) & O_APPEND || lseek(fd, 0, SEEK_CUR) != 0)
        return refuse(destination,
                      "a file to itself, and cannot be appended; give -o a file's name", error);
    if (is_open_as(destination, STDERR_FILENO))
        return refuse(destination, "a file to itself, and stderr goes there; give -o a file's name",
                      error);
    return true;
}

static bool check(struct destination *destination, struct error *error)
{
    if (destination->kind == DESTINATION_FILE)
        return destination_check_old(destination, error);
    if (S_ISREG(destination->status.st_mode))
        return check_open_file(destination, error);
    if (S_ISCHR(destination->status.st_mode)) {
        /* /dev/null can seek, and a terminal cannot. */
        SCOPED_FD fd = destination_open(destination, error);
        if (fd < 0 || lseek(fd, 0, SEEK_CUR) >= 0)
            return fd >= 0;
    }
    return refuse(destination, "a regular file; without -o, samples go to a pipe", error);
}

bool perfdata_output_check(const char *path, bool *takes_stdout, struct error *error)
{
    struct destination *destination = destination_find(path, error);
    bool ok = destination && check(destination, error);
    *takes_stdout =
        ok && destination->kind == DESTINATION_DESCRIPTOR && is_open_as(destination, STDOUT_FILENO);
    destination_destroy(destination);
    return ok;
}

static void give_to_invoking_user(int fd)
{
    const char *user = getenv("SUDO_UID");
    const char *group = getenv("SUDO_GID");
    uint64_t uid, gid;
    if (geteuid() == 0 && user && group && str_to_decimal(str_from(user), &uid) &&
        str_to_decimal(str_from(group), &gid))
        (void)!fchown(fd, (uid_t)uid, (gid_t)gid);
}

static int open_privately(struct destination *destination, struct error *error)
{
    if (destination->kind == DESTINATION_FILE) {
        int fd = destination_open_keeping_old(destination, error);
        if (fd >= 0)
            give_to_invoking_user(fd);
        return fd;
    }
    int fd = destination_open(destination, error);
    if (fd >= 0 && S_ISREG(destination->status.st_mode))
        fchmod(fd, S_IRUSR | S_IWUSR);
    return fd;
}

int perfdata_output_open(struct destination *destination, struct error *error)
{
    return check(destination, error) ? open_privately(destination, error) : -1;
}
