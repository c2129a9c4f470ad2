#include "export/descriptor_vfs.h"

#include "base/file.h"
#include "base/system.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

struct open_file {
    sqlite3_file file;
    int fd;
};

static int fd_of(sqlite3_file *file)
{
    return ((struct open_file *)file)->fd;
}

static int read_at(sqlite3_file *file, void *into, int size, sqlite3_int64 offset)
{
    ssize_t done = TEMP_FAILURE_RETRY(pread(fd_of(file), into, (size_t)size, offset));
    if (done < 0)
        return SQLITE_IOERR_READ;
    memset((char *)into + done, 0, (size_t)(size - done));
    return done == size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int write_at(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    if (file_write_at(fd_of(file), (struct str){bytes, (size_t)size}, (uint64_t)offset))
        return SQLITE_OK;
    return errno == ENOSPC || errno == EDQUOT ? SQLITE_FULL : SQLITE_IOERR_WRITE;
}

static int set_size(sqlite3_file *file, sqlite3_int64 size)
{
    return ftruncate(fd_of(file), size) == 0 ? SQLITE_OK : SQLITE_IOERR_TRUNCATE;
}

static int get_size(sqlite3_file *file, sqlite3_int64 *size)
{
    struct stat status;
    if (fstat(fd_of(file), &status) < 0)
        return SQLITE_IOERR_FSTAT;
    *size = status.st_size;
    return SQLITE_OK;
}

/* Also "no special abilities", as both are 0. */
static int succeed(sqlite3_file *file)
{
    (void)file;
    return SQLITE_OK;
}

static int succeed_at_level(sqlite3_file *file, int level)
{
    (void)level;
    return succeed(file);
}

static int check_lock(sqlite3_file *file, int *is_locked)
{
    *is_locked = false;
    return succeed(file);
}

static int control(sqlite3_file *file, int operation, void *argument)
{
    (void)file, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

static const sqlite3_io_methods methods = {
    .iVersion = 1,
    .xClose = succeed,
    .xRead = read_at,
    .xWrite = write_at,
    .xTruncate = set_size,
    .xSync = succeed_at_level,
    .xFileSize = get_size,
    .xLock = succeed_at_level,
    .xUnlock = succeed_at_level,
    .xCheckReservedLock = check_lock,
    .xFileControl = control,
    .xDeviceCharacteristics = succeed,
};

static int open_file(sqlite3_vfs *base, const char *path, sqlite3_file *file, int flags,
                     int *granted_flags)
{
    struct descriptor_vfs *vfs = (struct descriptor_vfs *)base;
    /* Sorting for an index may take a temporary file, which has no path. */
    if (!path)
        return vfs->system->xOpen(vfs->system, NULL, file, flags, granted_flags);
    bool is_database = flags & SQLITE_OPEN_MAIN_DB;
    *(struct open_file *)file = (struct open_file){{is_database ? &methods : NULL}, vfs->fd};
    if (granted_flags)
        *granted_flags = flags;
    return is_database ? SQLITE_OK : SQLITE_CANTOPEN;
}

/* The database's path is made up, so nothing must be looked up by it, such as an old journal. */
static int keep_path(sqlite3_vfs *vfs, const char *path, int size, char *full_path)
{
    (void)vfs;
    snprintf(full_path, (size_t)size, "%s", path);
    return SQLITE_OK;
}

static int find_nothing(sqlite3_vfs *vfs, const char *path, int flags, int *is_found)
{
    (void)vfs, (void)path, (void)flags;
    *is_found = false;
    return SQLITE_OK;
}

int descriptor_vfs_open(struct descriptor_vfs *vfs, int fd, sqlite3 **connection)
{
    *vfs = (struct descriptor_vfs){.system = sqlite3_vfs_find(NULL), .fd = fd};
    if (!vfs->system)
        return SQLITE_ERROR;
    snprintf(vfs->name, sizeof vfs->name, "descriptor-%d", fd);
    vfs->vfs = *vfs->system;
    vfs->vfs.zName = vfs->name;
    vfs->vfs.szOsFile = MAX(vfs->system->szOsFile, (int)sizeof(struct open_file));
    vfs->vfs.xOpen = open_file;
    vfs->vfs.xFullPathname = keep_path;
    vfs->vfs.xAccess = find_nothing;
    sqlite3_vfs_register(&vfs->vfs, false);
    return sqlite3_open_v2(vfs->name, connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                           vfs->name);
}

void descriptor_vfs_deinit(struct descriptor_vfs *vfs)
{
    sqlite3_vfs_unregister(&vfs->vfs);
}
