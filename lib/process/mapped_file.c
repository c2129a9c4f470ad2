#include "process/mapped_file.h"

#include "base/procfs.h"
#include "process/kernel_clock.h"
#include "process/memory_image.h"
#include "process/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* A server may have a million, and those of its libraries were opened first. */
enum {
    MOST_DESCRIPTORS_TRIED = 1024
};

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

static bool starts_as_elf(int fd)
{
    char magic[SELFMAG];
    return pread(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

/* As far as can be told with no build id. A JIT goes on writing to the file that has its code. */
static bool is_mapped_file(const struct object *object, const struct mapper *mapper, int fd,
                           struct file_stamp *stamp)
{
    return file_stamp_read(fd, stamp) && object_has_inode_of(object, fd) &&
           is_on_device(fd, stamp, object->identity.device) &&
           !(was_written_since(stamp, mapper) && stamp->size && starts_as_elf(fd));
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

/* Takes over `fd`, which may be -1, and was opened in that root. True if it is the file, ELF or
 * not. */
static bool try_descriptor(const struct attempt *attempt, const struct root *root, int fd)
{
    struct object *object = attempt->object;
    struct file_stamp stamp;
    SCOPED_FD owned = fd;
    bool is_same = is_mapped_file(object, attempt->mapper, owned, &stamp);
    if (!object_try_file(object, owned < 0 ? -1 : fcntl(owned, F_DUPFD_CLOEXEC, 0), is_same) &&
        object->state != OBJECT_NOT_ELF)
        return false;
    if (object->state != OBJECT_OPEN)
        object->pins_mount = object->pe && !is_on_root_mount(root, owned);
    else if (!is_on_root_mount(root, owned))
        object->pins_mount = stamp.size > attempt->copy_limit || !object_use_copy(object, owned);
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

/* A library that is loaded from a memfd is loaded through a descriptor, which often stays open. */
static bool try_descriptors_of_process(const struct attempt *attempt)
{
    SCOPED_FD found = proc_find(attempt->mapper->pid, "fd");
    int folder = openat(found, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *entries = folder < 0 ? NULL : fdopendir(folder);
    if (!entries) {
        file_close(&folder);
        return false;
    }
    bool is_found = false;
    const struct dirent *entry;
    for (int i = 0; !is_found && i < MOST_DESCRIPTORS_TRIED && (entry = readdir(entries)); i++) {
        char target[PATH_MAX];
        ssize_t len = readlinkat(folder, entry->d_name, target, sizeof target);
        struct str path = {target, len > 0 ? (size_t)len : 0};
        is_found = str_drop(&path, STR(PATH_DELETED)) &&
                   str_equal(path, object_plain_path(attempt->object)) &&
                   try_descriptor(attempt, NULL, file_open_regular_at(folder, entry->d_name, 0));
    }
    closedir(entries);
    return is_found;
}

/* This has only what is loaded, and so the names of exported functions alone. */
static bool try_memory_of_process(const struct attempt *attempt)
{
    struct object *object = attempt->object;
    struct record_map map;
    int image = memory_image_read(attempt->mapper->pid, attempt->mapper->start, &map);
    if (image < 0 || !object_try_file(object, image, map.inode == object->identity.inode))
        return false;
    object->is_copy = true;
    for (size_t reader = 0; reader < OBJECT_READERS; reader++) {
        struct file_stamp *stamp = &object->files[reader]->stamp;
        *stamp = (struct file_stamp){map.device, map.inode, stamp->size};
    }
    return true;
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
    if (is_open || search_open_by_build_id(search, object) ||
        try_descriptor(&attempt, NULL,
                       root_open_regular(NULL, "%.*s", STR_ARG(object_plain_path(object)))))
        return;
    if (try_descriptors_of_process(&attempt) || try_memory_of_process(&attempt))
        roots_find_of_process(roots, mapper->pid, &object->root);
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
