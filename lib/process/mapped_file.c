#include "process/mapped_file.h"

#include "base/procfs.h"
#include "process/proc.h"

#include <errno.h>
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

/* Takes over `fd`, which may be -1. */
static bool try_anywhere(struct object *object, int fd)
{
    struct file_stamp stamp;
    return object_try_file(object, fd,
                           file_stamp_read(fd, &stamp) && object_has_inode_of(object, fd) &&
                               is_on_device(fd, &stamp, object->identity.device));
}

/* map_files and exe reach a file that has been deleted or replaced; the first needs privilege. */
static bool try_through_link(struct object *object, const struct mapper *mapper)
{
    SCOPED_BUFFER(link);
    buffer_printf(&link, "map_files/%" PRIx64 "-%" PRIx64, mapper->start, mapper->end);
    SCOPED_FD mapped = proc_find(mapper->pid, buffer_cstr(&link));
    if (mapped >= 0 && try_anywhere(object, file_reopen_regular(mapped)))
        return true;
    SCOPED_FD program = proc_find(mapper->pid, "exe");
    enum object_state state = object->state;
    if (program >= 0 && try_anywhere(object, file_reopen_regular(program)))
        return true;
    /* That the program is another file than this library says nothing. */
    object->state = state;
    return false;
}

/* With `links`, also tries those of the process in /proc. */
static bool try_in_root_of(struct object *object, int32_t pid, struct roots *roots,
                           const struct mapper *links)
{
    struct root *root;
    if (!roots_find_of_process(roots, pid, &root))
        return false;
    if (try_anywhere(object, root_open_regular(root, "%s", object->path)) ||
        (links && try_through_link(object, links))) {
        object->root = root;
        return true;
    }
    root_release(root);
    return false;
}

void mapped_file_open(struct object *object, const struct mapper *mapper, struct roots *roots,
                      const struct search *search)
{
    bool is_open = try_in_root_of(object, mapper->pid, roots, mapper);
    for (size_t i = 0; !is_open && i < KNOWN_ANCESTORS && mapper->ancestors[i]; i++)
        is_open = try_in_root_of(object, mapper->ancestors[i], roots, NULL);
    /* The process may be gone, or have left its files behind when it changed its root. */
    if (!is_open && !search_open_by_build_id(search, object))
        try_anywhere(object, root_open_regular(NULL, "%.*s", STR_ARG(object_plain_path(object))));
}

bool mapped_file_stamp(const struct object_identity *identity, const char *path, int32_t pid,
                       struct roots *roots, struct file_stamp *stamp)
{
    struct root *root;
    roots_find_of_process(roots, pid, &root);
    SCOPED_FD found = root_find(root, path);
    root_release(root);
    return file_stamp_read(found, stamp) && (uint32_t)stamp->inode == (uint32_t)identity->inode &&
           is_on_device(found, stamp, identity->device);
}
