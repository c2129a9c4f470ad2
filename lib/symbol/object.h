/*
 * An object is something that code was mapped from. Finding its file is done once, when a sample
 * first hits it, and only a file that provably is the one that was mapped is accepted.
 *
 * The thread that unwinds creates and opens objects. It changes nothing in one after that, so the
 * thread that names frames can read it. Each keeps its own state apart, by `index`.
 */
#pragma once

#include "symbol/elf_file.h"
#include "symbol/search.h"

enum object_kind {
    OBJECT_FILE,
    OBJECT_VDSO,
    OBJECT_JIT,    /* all the anonymous code of one process */
    OBJECT_KERNEL, /* the image; while recording live, its modules too */
    OBJECT_MODULE,
    OBJECT_KERNEL_SYMBOL, /* one BPF program or trampoline, named by its path */
    OBJECT_OTHER,         /* [vsyscall], [uprobes] */
};

/* What the kernel said of the file: a build id, or else an inode, or in old recordings neither. */
struct object_identity {
    struct build_id build_id;
    uint64_t inode, generation;
};

enum object_state {
    OBJECT_UNOPENED,
    OBJECT_OPEN,
    OBJECT_MISSING,
    OBJECT_MISMATCHED,
};

struct object {
    uint32_t index;
    enum object_kind kind;
    char *path;
    struct object_identity identity;
    enum object_state state;
    unsigned attempt; /* how many objects for the same file came before, and could not be opened */
    int fd;
    uint64_t file_size, modified_ns; /* when it was opened */
    int root_fd;                     /* the process's root folder if that is not ours, or -1 */

    /* OBJECT_KERNEL: a symbol and its address in the recording. OBJECT_KERNEL_SYMBOL: its start. */
    char *anchor_symbol;
    uint64_t anchor_address;
    uint64_t end_address;        /* of an OBJECT_KERNEL */
    const struct object *kernel; /* of an OBJECT_MODULE, or NULL */
    struct jit_files *jit;
    const struct object *forked_from; /* of an OBJECT_JIT: the parent's, whose code it has too */
};

enum {
    KNOWN_ANCESTORS = 6
};

/* Where a process has an object mapped. */
struct object_use {
    int32_t pid;
    uint64_t start, end;
    int32_t ancestors[KNOWN_ANCESTORS]; /* its parent first, or 0; they may outlive it in its
                                           container */
};

struct object *object_create(uint32_t index, enum object_kind kind, struct str path);
void object_destroy(struct object *object);

/* For a file or the vdso. Sets `state`; a mismatch gets a notice. */
void object_open(struct object *object, const struct search *search, struct object_use use);
/* Whether the open file has since been written over in place, as cp does. Then do not read it. */
bool object_has_changed(const struct object *object);
/* The build id of the file that object_open() would find. Keeps nothing open and says nothing. */
struct build_id object_probe_build_id(const struct object *object, const struct search *search,
                                      struct object_use use);
/* The path without the kernel's " (deleted)". */
struct str object_plain_path(const struct object *object);
