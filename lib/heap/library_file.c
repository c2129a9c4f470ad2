#include "heap/library_file.h"

#include "base/embed.h"
#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define NAME_START "libprec-heap-"
#define NAME_END ".so"

EMBED(heap_library, GENERATED "/libprec-heap.so");

/* `folder` is an absolute path. */
static bool is_open_to_all(const char *folder)
{
    SCOPED_BUFFER(path);
    buffer_add_text(&path, folder);
    for (struct stat status; path.len;) {
        if (stat(buffer_cstr(&path), &status) < 0 || !(status.st_mode & S_IXOTH))
            return false;
        path.len = (size_t)(str_find_last(buffer_str(&path), '/') - path.bytes);
    }
    return true;
}

static bool is_suitable(const char *folder)
{
    struct statvfs mount;
    /* LD_PRELOAD has no way to quote. The children of root may become any user. */
    return folder && *folder == '/' && !strpbrk(folder, ": $") && statvfs(folder, &mount) == 0 &&
           !(mount.f_flag & ST_NOEXEC) && (geteuid() != 0 || is_open_to_all(folder));
}

static bool write_in(const char *folder, struct buffer *path)
{
    path->len = 0;
    buffer_printf(path, "%s/" NAME_START "XXXXXX" NAME_END, folder);
    SCOPED_FD fd = mkostemps(buffer_cstr(path), (int)strlen(NAME_END), O_CLOEXEC);
    if (fd < 0)
        return false;
    if (file_write_all(fd, (struct str){heap_library, heap_library_size}) &&
        fchmod(fd, S_IRUSR | S_IRGRP | S_IROTH) == 0)
        return true;
    unlink(path->bytes);
    return false;
}

char *library_file_create(struct error *error)
{
    /* In a shared folder, anyone could make a file of that name for a daemon once ours is gone. */
    const char *own_folder = geteuid() == 0 ? "/var/cache" : getenv("XDG_RUNTIME_DIR");
    const char *const folders[] = {own_folder, getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};
    SCOPED_BUFFER(path);
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (is_suitable(folders[i]) && write_in(folders[i], &path))
            return str_dup(buffer_str(&path));
    error_set(error, 0,
              "cannot write the library to preload in /tmp, /var/tmp or /dev/shm; set TMPDIR to a "
              "folder that every user may enter, on a mount without noexec");
    return NULL;
}

bool library_file_is_at(struct str path)
{
    return str_starts(str_basename(path), STR(NAME_START)) && str_ends(path, STR(NAME_END));
}
