#include "symbol/search.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/utsname.h>

bool search_is_this_host(const struct search *search)
{
    struct utsname host;
    return search->live ||
           (search->hostname && uname(&host) == 0 && strcmp(host.nodename, search->hostname) == 0);
}

bool search_is_this_kernel(const struct search *search)
{
    struct utsname host;
    return search->live || (search_is_this_host(search) && search->os_release &&
                            uname(&host) == 0 && strcmp(host.release, search->os_release) == 0);
}

static int open_in_cache(const char *home, const char *hex, const char *leaf)
{
    int fd = root_open_regular(NULL, "%s/.debug/.build-id/%.2s/%s/%s", home, hex, hex + 2, leaf);
    /* In old caches the entry is the object itself. */
    if (fd < 0 && strcmp(leaf, "debug") != 0)
        fd = root_open_regular(NULL, "%s/.debug/.build-id/%.2s/%s", home, hex, hex + 2);
    return fd;
}

int search_perf_cache(const struct search *search, const struct build_id *id, const char *leaf)
{
    struct build_id_text text = build_id_text(id);
    const char *home = getenv("HOME");
    int fd = id->len && search->symfs ? open_in_cache(search->symfs, text.hex, leaf) : -1;
    return fd < 0 && id->len && home ? open_in_cache(home, text.hex, leaf) : fd;
}

int search_build_id_folder(const struct root *root, const char *prefix, const struct build_id *id,
                           const char *suffix)
{
    struct build_id_text text = build_id_text(id);
    if (!id->len)
        return -1;
    return root_open_regular(root, "%s/usr/lib/debug/.build-id/%.2s/%s%s", prefix, text.hex,
                             text.hex + 2, suffix);
}

/* That a cache is empty or closed to us says nothing about the object. */
static bool try_copy(struct object *object, int fd)
{
    errno = ENOENT;
    return object_try_file(object, fd, false);
}

bool search_open_by_build_id(const struct search *search, struct object *object)
{
    const struct build_id *id = &object->identity.build_id;
    const char *prefix = search->symfs ? search->symfs : "";
    return try_copy(object, search_perf_cache(search, id, "elf")) ||
           try_copy(object, search_build_id_folder(NULL, prefix, id, ""));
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

static bool open_vdso(const struct search *search, struct object *object)
{
    const struct build_id *id = &object->identity.build_id;
    /* Ours is not the vdso of a 32-bit task. */
    bool may_be_ours =
        (id->len || search_is_this_kernel(search)) && strcmp(object->path, "[vdso]") == 0;
    return try_copy(object, search_perf_cache(search, id, "vdso")) ||
           (may_be_ours && object_try_file(object, copy_own_vdso(), true));
}

/* With no build id, only the inode and the dates can tell a rebuilt file from the recorded one. */
static bool is_recorded_file(const struct search *search, const struct object *object, int fd)
{
    struct file_stamp stamp;
    if (!file_stamp_read(fd, &stamp) ||
        (search->recorded_at_ns && stamp.modified_ns > search->recorded_at_ns))
        return false;
    return object->identity.inode ? object_has_inode_of(object, fd) : search_is_this_host(search);
}

/* The user vouches for what is under --symfs. */
static bool open_under_symfs(const char *symfs, struct object *object)
{
    struct str path = object_plain_path(object);
    return object_try_file(object, root_open_regular(NULL, "%s%.*s", symfs, STR_ARG(path)), true) ||
           object_try_file(object,
                           root_open_regular(NULL, "%s/%.*s", symfs, STR_ARG(str_basename(path))),
                           true);
}

static bool open_at_own_path(const struct search *search, struct object *object)
{
    int fd = root_open_regular(NULL, "%.*s", STR_ARG(object_plain_path(object)));
    return object_try_file(object, fd, is_recorded_file(search, object, fd));
}

static bool open_file(const struct search *search, struct object *object)
{
    const struct build_id *id = &object->identity.build_id;
    return search_open_by_build_id(search, object) ||
           (search->symfs && open_under_symfs(search->symfs, object)) ||
           ((!search->symfs || id->len) && open_at_own_path(search, object)) ||
           try_copy(object,
                    downloads_fetch(search->downloads, id, DOWNLOAD_EXECUTABLE, object->path));
}

void search_open_object(const struct search *search, struct object *object)
{
    (object->kind == OBJECT_VDSO ? open_vdso : open_file)(search, object);
}
