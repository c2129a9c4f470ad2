/* Where objects are looked for, and what is known of the machine that the samples came from. */
#pragma once

#include "symbol/download.h"
#include "symbol/object.h"

#include <sys/types.h>

/* A string is NULL when unknown or not given. */
struct search {
    bool live;            /* the processes are running on this machine now */
    const char *symfs;    /* a folder that stands for the root of the recording's machine */
    const char *kallsyms; /* the user's word on the kernel's symbols */
    const char *vmlinux;
    const char *hostname; /* of the recording */
    const char *os_release;
    uint64_t recorded_at_ns; /* wall-clock time by which a recording was complete, or 0 */
    uid_t recorded_by;
    const struct stored_names *stored_names; /* of the recording; may be NULL */
    struct downloads *downloads;             /* may be NULL */
    const struct notices *notices;
};

/* Whether the recording names this host; and this host and its running kernel. */
bool search_is_this_host(const struct search *search);
bool search_is_this_kernel(const struct search *search);

/* Opens `leaf` in perf's ~/.debug entry for the id. -1 if there is none. */
int search_perf_cache(const struct search *search, const struct build_id *id, const char *leaf);
/* Opens PREFIX/usr/lib/debug/.build-id/ID + `suffix` in the root. -1 if there is none. */
int search_build_id_folder(const struct root *root, const char *prefix, const struct build_id *id,
                           const char *suffix);

/* Opens an object from the caches and folders that go by build id. */
bool search_open_by_build_id(const struct search *search, struct object *object);
/* Opens the vdso, or a file of a recording, from wherever it can be had. Sets its state. */
void search_open_object(const struct search *search, struct object *object);
