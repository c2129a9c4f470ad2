/*
 * What the name of an output stands for, and how it may be written. Every output that has a name
 * goes through here; OUTPUT FILES in pflame(7) states the rule for users.
 *
 * The name is looked up once. From then on its folder is held open and no link is followed, so
 * nobody can redirect the output between the checks and the writing.
 */
#pragma once

#include "base/error.h"

#include <sys/stat.h>

#define DESTINATION_STDOUT "/dev/stdout"
#define DESTINATION_STDERR "/dev/stderr"

enum destination_kind {
    DESTINATION_FILE,       /* a regular file, or nothing yet: a new file takes its name */
    DESTINATION_DESCRIPTOR, /* one that this process was started with: written where it stands */
    DESTINATION_IN_PLACE,   /* a device, a FIFO, or another process's descriptor */
};

struct destination {
    enum destination_kind kind;
    char *given_path; /* for messages */
    bool exists;
    struct stat status; /* if it exists */
    int descriptor;     /* for DESTINATION_DESCRIPTOR; not owned */

    /* Where the links end. */
    char *path;
    const char *name; /* the last part of `path` */
    int folder;
    struct stat folder_status;
    int entry;            /* what has that name, opened with O_PATH; or -1 */
    char *temporary_path; /* between destination_open() and destination_commit(), for a file */
};

/* Fails if `path` plainly cannot be written. Changes nothing, and never waits. */
struct destination *destination_find(const char *path, struct error *error);
/* Removes a temporary file that was not committed. */
void destination_destroy(struct destination *destination);

/*
 * Returns a descriptor for the caller to close, or -1. A FIFO waits for its reader. A file is made
 * under a temporary name, with the owner and permissions of the one that it will replace.
 */
int destination_open(struct destination *destination, struct error *error);
/* Gives a temporary file its real name. */
MUST_CHECK bool destination_commit(struct destination *destination, struct error *error);

/*
 * For a file that must have its name while it is written: keeps what was there as NAME.old, and
 * returns a descriptor of a new file that only its owner can read, or -1.
 */
int destination_open_keeping_old(struct destination *destination, struct error *error);
/* Fails if NAME.old may not be replaced. Changes nothing. */
MUST_CHECK bool destination_check_old(const struct destination *destination, struct error *error);

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
