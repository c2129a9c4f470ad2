/*
 * Where a process's JIT writes down its code: /tmp/perf-PID.map, and any jitdump it has mapped.
 *
 * These are in shared folders and prec often runs as root, so a link, a FIFO, or a file of some
 * third user is refused. What is needed of the process is taken while it is still there, and
 * the files as it ends: its samples may be named much later, when they are gone or another's.
 */
#pragma once

#include "event/record.h"
#include "process/roots.h"
#include "symbol/search.h"

#include <pthread.h>

enum jit_refusal {
    JIT_NOT_REFUSED,
    JIT_NOT_REGULAR,
    JIT_OTHER_USERS,
    JIT_OLDER_THAN_PROCESS,
    JIT_NEWER_THAN_PROCESS,
    JIT_UNREADABLE,
};

enum jit_file_kind {
    JIT_MAP,
    JIT_DUMP,
    JIT_FILE_KINDS
};

/* A file, or a copy of it in memory. With neither, its size is 0. */
struct jit_file {
    int fd; /* or -1 */
    struct str copy;
    struct file_stamp stamp;
    enum jit_refusal refusal;
};

struct jit_files {
    struct object_part part;
    bool is_live;
    int32_t pid;
    int32_t inner_pid; /* in its pid namespace */
    struct root *tmp;  /* /tmp in its mount namespace, or NULL */
    uid_t owner;
    uint64_t started_ns; /* by the wall clock; an older map is another process's */

    _Atomic uint64_t looked_for_map_ns; /* by jit_files_exist() */
    _Atomic uint64_t dump_mapped_ns;    /* 0 if that was before the recording */
    struct record_map dump_map;         /* as it was announced; zeroed if it has not been */
    atomic_bool has_map;                /* as far as jit_files_exist() knows */
    atomic_bool has_dump;
    atomic_bool has_ended; /* the process has exited or exec'd, so the files are complete */

    pthread_mutex_t lock;                 /* over these, and `tmp` */
    struct jit_file kept[JIT_FILE_KINDS]; /* the dump from the start, and the map from the end */
};

/* `not_before_ns` is as for objects_create_jit(). It is destroyed as a part of its object. */
struct jit_files *jit_files_create(const struct search *search, struct roots *roots, int32_t pid,
                                   uint64_t not_before_ns);

static inline struct jit_files *jit_files_of(const struct object *jit)
{
    return (struct jit_files *)jit->jit_files;
}

/* A JIT announces its dump by mapping it as code. */
bool jit_files_is_dump(struct str path);
void jit_files_set_dump(struct jit_files *files, const struct search *search, struct roots *roots,
                        const struct record_map *map, uint64_t time_ns);
/*
 * The process has ended, at that time or at an unknown one if it is 0. Unless `is_needed`, nothing
 * will be read any more.
 */
void jit_files_end(struct jit_files *files, uint64_t time_ns, bool is_needed);

/* Whether there is a map or a dump. Cheap enough for each frame. */
bool jit_files_exist(struct jit_files *files);
/* The file as it is now. The caller closes its descriptor. A copy lives as long as `files`. */
struct jit_file jit_files_open(struct jit_files *files, enum jit_file_kind kind);
/* As pread(). */
ssize_t jit_file_read(const struct jit_file *file, void *into, size_t size, uint64_t offset);
/* A reference to the process's /tmp, or NULL. */
struct root *jit_files_hold_tmp(struct jit_files *files);
