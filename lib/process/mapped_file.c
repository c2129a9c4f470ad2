#include "process/mapped_file.h"

#include "base/procfs.h"
#include "process/kernel_clock.h"
#include "process/proc.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

/* Every tmpfs numbers its inodes from 1, so the device has to agree too. */
static bool is_on_device(int fd, const struct file_stamp *stamp, uint64_t recorded_device)
{
    struct statfs file_system;
    if (stamp->device == makedev((uint32_t)recorded_device, (uint32_t)(recorded_device >> 32)))
        return true;
    /* These show stat() a device for each subvolume or layer, and records their own. */
    return fstatfs(fd, &file_system) == 0 && ((uint32_t)file_system.f_type == BTRFS_SUPER_MAGIC ||
                                              file_system.f_type == OVERLAYFS_SUPER_MAGIC);
}

/* cp keeps the inode. A date in the future says only that some clock is wrong. */
static bool was_written_since(const struct file_stamp *stamp, const struct mapper *mapper)
{
    return mapper->time_ns && stamp->modified_ns > kernel_clock_to_wall_ns(mapper->time_ns) &&
           stamp->modified_ns <= kernel_clock_to_wall_ns(kernel_clock_now_ns());
}

/* As far as can be told with no build id. */
static bool is_mapped_file(const struct object *object, const struct mapper *mapper, int fd,
                           struct file_stamp *stamp)
{
    return file_stamp_read(fd, stamp) && object_has_inode_of(object, fd) &&
           is_on_device(fd, stamp, object->identity.device) && !was_written_since(stamp, mapper);
}

struct attempt {
    struct object *object;
    const struct mapper *mapper;
    struct roots *roots;
    uint64_t copy_limit;
};

static bool is_on_root_mount(const struct root *root, int fd)
{
    SCOPED_FD top = root_find(root, "/");
    return procfs_mount_of(fd) == procfs_mount_of(top);
}

/* Takes over `fd`, which may be -1, and was opened in that root. */
static bool try_descriptor(const struct attempt *attempt, const struct root *root, int fd)
{
    struct object *object = attempt->object;
    struct file_stamp stamp;
    SCOPED_FD owned = fd;
    bool is_same = is_mapped_file(object, attempt->mapper, owned, &stamp);
    if (!object_try_file(object, owned < 0 ? -1 : fcntl(owned, F_DUPFD_CLOEXEC, 0), is_same))
        return false;
    object->pins_mount = !is_on_root_mount(root, owned) &&
                         (stamp.size > attempt->copy_limit || !object_use_copy(object, owned));
    return true;
}

/* map_files and exe reach a file that has been deleted or replaced; the first needs privilege. */
static bool try_links_in_proc(const struct attempt *attempt, const struct root *root)
{
    const struct mapper *mapper = attempt->mapper;
    SCOPED_BUFFER(link);
    buffer_printf(&link, "map_files/%" PRIx64 "-%" PRIx64, mapper->start, mapper->end);
    SCOPED_FD mapped = proc_find(mapper->pid, buffer_cstr(&link));
    if (mapped >= 0 && try_descriptor(attempt, root, file_reopen_regular(mapped)))
        return true;
    SCOPED_FD program = proc_find(mapper->pid, "exe");
    enum object_state state = attempt->object->state;
    if (program >= 0 && try_descriptor(attempt, root, file_reopen_regular(program)))
        return true;
    /* For a library, exe was bound to be another file, so that is no mismatch to report. */
    attempt->object->state = state;
    return false;
}

static bool try_in_root_of(const struct attempt *attempt, int32_t pid)
{
    struct object *object = attempt->object;
    struct root *root;
    if (!roots_find_of_process(attempt->roots, pid, &root))
        return false;
    if (try_descriptor(attempt, root, root_open_regular(root, "%s", object->path)) ||
        (pid == attempt->mapper->pid && try_links_in_proc(attempt, root))) {
        object->root = root;
        return true;
    }
    root_release(root);
    return false;
}

void mapped_file_open(struct object *object, const struct mapper *mapper, struct roots *roots,
                      const struct search *search, uint64_t copy_limit)
{
    const struct attempt attempt = {object, mapper, roots, copy_limit};
    bool is_open = try_in_root_of(&attempt, mapper->pid);
    for (size_t i = 0; !is_open && i < KNOWN_ANCESTORS && mapper->ancestors[i]; i++)
        is_open = try_in_root_of(&attempt, mapper->ancestors[i]);
    /* The process may be gone, or have left its files behind when it changed its root. */
    if (!is_open && !search_open_by_build_id(search, object))
        try_descriptor(&attempt, NULL,
                       root_open_regular(NULL, "%.*s", STR_ARG(object_plain_path(object))));
}

bool mapped_file_stamp(const struct object *object, const struct mapper *mapper,
                       struct roots *roots, struct file_stamp *stamp)
{
    struct root *root;
    roots_find_of_process(roots, mapper->pid, &root);
    SCOPED_FD fd = root_open_regular(root, "%s", object->path);
    root_release(root);
    return is_mapped_file(object, mapper, fd, stamp);
}
