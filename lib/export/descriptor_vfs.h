/*
 * Lets SQLite write a database to an open file. By itself it can only open a path, and would follow
 * any link that had been put there since the file was made.
 */
#pragma once

#include <sqlite3.h>

struct descriptor_vfs {
    sqlite3_vfs vfs;
    sqlite3_vfs *system; /* for all but the database itself */
    int fd;
    char name[32];
};

/*
 * As sqlite3_open_v2(). `fd` is open to read and write, and nobody else uses the file, so nothing
 * is locked. The database must have no journal. Close the connection before
 * descriptor_vfs_deinit().
 */
int descriptor_vfs_open(struct descriptor_vfs *vfs, int fd, sqlite3 **connection);
void descriptor_vfs_deinit(struct descriptor_vfs *vfs);
