/*
 * Where a process's JIT writes down its code: /tmp/perf-PID.map, and any jitdump it has mapped.
 *
 * These are in shared folders and prec often runs as root, so a link, a FIFO, or a file of some
 * third user is refused. What is needed of the process is taken while it is still there.
 */
#pragma once

#include "symbol/search.h"

struct jit_files {
    int tmp_fd;        /* /tmp in its mount namespace, or -1 */
    int32_t inner_pid; /* in its pid namespace */
    uid_t owner;
    uint64_t started_ns; /* by the wall clock; an older map is another process's */
    bool writes_at_exit; /* its options say that the map comes only then */
    int _Atomic dump_fd; /* or -1; may be set after the other thread has seen the rest */
};

struct jit_files *jit_files_create(const struct search *search, int32_t pid);
void jit_files_destroy(struct jit_files *files);

void jit_files_set_dump(struct jit_files *files, const struct search *search, int32_t pid,
                        struct str path);
/* -1 if there is no map, or none to trust; in that case `refusal` says why. */
int jit_files_open_map(const struct jit_files *files, const char **refusal);
