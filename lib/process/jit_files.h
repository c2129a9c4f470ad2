/*
 * Where a process's JIT writes down its code: /tmp/perf-PID.map, and any jitdump it has mapped.
 *
 * These are in shared folders and prec often runs as root, so a link, a FIFO, or a file of some
 * third user is refused. What is needed of the process is taken while it is still there.
 */
#pragma once

#include "event/record.h"
#include "process/roots.h"
#include "symbol/search.h"

enum jit_refusal {
    JIT_NOT_REFUSED,
    JIT_NOT_REGULAR,
    JIT_OTHER_USERS,
    JIT_OLDER_THAN_PROCESS,
    JIT_UNREADABLE,
};

struct jit_files {
    struct object_part part;
    int32_t pid;
    int32_t inner_pid; /* in its pid namespace */
    struct root *tmp;  /* /tmp in its mount namespace, or NULL */
    uid_t owner;
    uint64_t started_ns; /* by the wall clock; an older map is another process's */

    /* These may be set after the thread that names has seen the rest. */
    atomic_int dump_fd;      /* or -1 */
    atomic_int dump_refusal; /* enum jit_refusal */
    atomic_bool has_ended;   /* the process has exited or exec'd, so the files are complete */
};

/* `born_ns` is as for objects_create_jit(). It is destroyed as a part of its object. */
struct jit_files *jit_files_create(const struct search *search, struct roots *roots, int32_t pid,
                                   uint64_t born_ns);

static inline struct jit_files *jit_files_of(const struct object *jit)
{
    return (struct jit_files *)jit->origin;
}

/* A JIT announces its dump by mapping it as code. */
bool jit_files_is_dump(struct str path);
void jit_files_set_dump(struct jit_files *files, const struct search *search, struct roots *roots,
                        const struct record_map *map);
/* -1 if there is no map, or none to trust; in that case `refusal` says why. */
int jit_files_open_map(const struct jit_files *files, enum jit_refusal *refusal);
