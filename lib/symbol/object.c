#include "symbol/object.h"

#include "base/clock.h"
#include "base/file.h"
#include "process/jit_files.h"
#include "symbol/download.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct object *object_create(uint32_t index, enum object_kind kind, struct str path)
{
    struct object *object = memory_new(struct object);
    *object = (struct object){
        .index = index, .kind = kind, .path = str_dup(path), .fd = -1, .root_fd = -1};
    return object;
}

void object_destroy(struct object *object)
{
    if (!object)
        return;
    file_close(&object->fd);
    file_close(&object->root_fd);
    jit_files_destroy(object->jit);
    free(object->anchor_symbol);
    free(object->path);
    free(object);
}

struct str object_plain_path(const struct object *object)
{
    struct str path = str_from(object->path);
    str_drop(&path, STR(" (deleted)"));
    return path;
}

/* With no build id, only the inode and the dates can tell a rebuilt file from the recorded one. */
static bool is_same_inode(const struct object *object, const struct search *search, int fd)
{
    const struct object_identity *wanted = &object->identity;
    struct stat status;
    if (fstat(fd, &status) < 0 ||
        (search->recorded_at_ns && clock_ns_of(status.st_mtim) > search->recorded_at_ns))
        return false;
    if (!wanted->inode)
        return search_is_this_host(search);
    /* overlayfs puts its layer in the high bits, and ext4 reuses a number at once. */
    long generation = 0;
    return (uint32_t)status.st_ino == (uint32_t)wanted->inode &&
           (!wanted->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) < 0 ||
            (uint32_t)generation == (uint32_t)wanted->generation);
}

/* Takes over `fd`, which may be -1. True if the object is now open. */
static bool try_file(struct object *object, const struct search *search, int fd, bool vouched_for)
{
    struct elf_file *file = elf_file_open(fd);
    if (!file)
        return false;
    struct build_id id = elf_file_build_id(file);
    bool matches = object->identity.build_id.len ? build_id_equal(&id, &object->identity.build_id)
                                                 : vouched_for || is_same_inode(object, search, fd);
    object->state = matches ? OBJECT_OPEN : OBJECT_MISMATCHED;
    if (matches) {
        struct stat status = {0};
        fstat(fd, &status);
        object->file_size = (uint64_t)status.st_size;
        object->modified_ns = clock_ns_of(status.st_mtim);
        object->fd = file->fd;
        file->fd = -1;
    }
    elf_file_close(file);
    return matches;
}

static int copy_own_vdso(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel gives it. */
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    int fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (fd < 0)
        return -1;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    if (!file_write_all(fd, (struct str){(const char *)header, size}))
        file_close(&fd);
    return fd;
}

static bool open_vdso(struct object *object, const struct search *search, struct object_use use)
{
    const struct build_id *id = &object->identity.build_id;
    if (try_file(object, search, search_perf_cache(search, id, "vdso"), false))
        return true;
    /* Ours is not the vdso of a 32-bit task. */
    return (id->len || search_is_this_kernel(search)) && use.end > UINT32_MAX &&
           try_file(object, search, copy_own_vdso(), true);
}

static bool differs_from_ours(int32_t pid, const char *link)
{
    SCOPED_BUFFER(our_path);
    SCOPED_BUFFER(their_path);
    buffer_printf(&our_path, "/proc/self/%s", link);
    buffer_printf(&their_path, "/proc/%d/%s", pid, link);
    struct stat ours, theirs;
    return stat(buffer_cstr(&our_path), &ours) == 0 &&
           stat(buffer_cstr(&their_path), &theirs) == 0 &&
           (ours.st_ino != theirs.st_ino || ours.st_dev != theirs.st_dev);
}

static bool open_under_root_of(struct object *object, const struct search *search, int32_t pid)
{
    char root[sizeof "/proc/-2147483648/root"];
    snprintf(root, sizeof root, "/proc/%d/root", pid);
    if (object->root_fd < 0 && (differs_from_ours(pid, "ns/mnt") || differs_from_ours(pid, "root")))
        object->root_fd = open(root, O_PATH | O_CLOEXEC);
    return try_file(object, search, search_open("%s%s", root, object->path), false);
}

/* map_files and exe reach a file that has been deleted or replaced; the first needs privilege. */
static bool open_through_process(struct object *object, const struct search *search,
                                 struct object_use use)
{
    bool is_open = open_under_root_of(object, search, use.pid) ||
                   try_file(object, search,
                            search_open("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, use.pid,
                                        use.start, use.end),
                            false) ||
                   try_file(object, search, search_open("/proc/%d/exe", use.pid), false);
    for (size_t i = 0; !is_open && i < KNOWN_ANCESTORS && use.ancestors[i]; i++)
        is_open = open_under_root_of(object, search, use.ancestors[i]);
    return is_open;
}

static bool open_file(struct object *object, const struct search *search, struct object_use use)
{
    const struct build_id *id = &object->identity.build_id;
    struct str path = object_plain_path(object);
    const char *symfs = search->symfs;
    if (search->live && open_through_process(object, search, use))
        return true;
    object->state = OBJECT_MISSING;
    if (try_file(object, search, search_perf_cache(search, id, "elf"), false) ||
        try_file(object, search, search_build_id_folder(symfs ? symfs : "", id, ""), false))
        return true;
    if (symfs && (try_file(object, search, search_open("%s%.*s", symfs, STR_ARG(path)), true) ||
                  try_file(object, search,
                           search_open("%s/%.*s", symfs, STR_ARG(str_basename(path))), true)))
        return true;
    if ((!symfs || id->len) && try_file(object, search, search_open("%.*s", STR_ARG(path)), false))
        return true;
    /* While recording, the wait would lose samples. */
    return !search->live &&
           try_file(object, search, download_file(id, DOWNLOAD_EXECUTABLE, search->notices), false);
}

void object_open(struct object *object, const struct search *search, struct object_use use)
{
    object->state = OBJECT_MISSING;
    if ((object->kind == OBJECT_VDSO ? open_vdso : open_file)(object, search, use) ||
        object->state != OBJECT_MISMATCHED || object->attempt)
        return;
    if (object->identity.build_id.len)
        notice(search->notices,
               "%s: the file here is not the one that ran, whose build id is %s; its frames stay "
               "unknown%s",
               object->path, build_id_text(&object->identity.build_id).hex,
               search->live ? "" : "; point --symfs at a copy of the right one");
    else
        notice(search->notices,
               "%s: no build id was recorded, and the file here is not the one that ran, or has "
               "changed; its frames stay unknown%s",
               object->path, search->live ? "" : "; if it is the same, say so with --symfs /");
}

static struct build_id build_id_of(int fd)
{
    struct elf_file *file = elf_file_reopen(fd);
    struct build_id id = file ? elf_file_build_id(file) : (struct build_id){0};
    elf_file_close(file);
    return id;
}

bool object_has_changed(const struct object *object)
{
    struct stat status;
    if (object->fd < 0 || fstat(object->fd, &status) < 0)
        return false;
    if ((uint64_t)status.st_size != object->file_size)
        return true;
    if (clock_ns_of(status.st_mtim) == object->modified_ns)
        return false;
    /* It may only have been touched. */
    struct build_id id = build_id_of(object->fd);
    return !id.len || !build_id_equal(&id, &object->identity.build_id);
}

struct build_id object_probe_build_id(const struct object *object, const struct search *search,
                                      struct object_use use)
{
    struct search quietly = *search;
    quietly.notices = NULL;
    struct object *twin = object_create(0, object->kind, str_from(object->path));
    twin->identity = object->identity;
    object_open(twin, &quietly, use);
    struct build_id id = build_id_of(twin->fd);
    object_destroy(twin);
    return id;
}
