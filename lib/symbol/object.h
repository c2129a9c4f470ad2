/*
 * An object is something that code was mapped from. Only a file that provably is the one that was
 * mapped is accepted for it.
 *
 * Mappings, queued samples and the cache hold references to an object. It goes with the last of
 * them, on whichever thread that is, and takes all that was learnt about it along. Once it has been
 * opened nothing in it changes but what is atomic, and its parts, which each belong to one stage.
 */
#pragma once

#include "symbol/elf_file.h"
#include "symbol/pe_file.h"
#include "symbol/root.h"

enum object_kind {
    OBJECT_FILE,
    OBJECT_VDSO,
    OBJECT_JIT,    /* all the anonymous code of one process */
    OBJECT_KERNEL, /* the image; while recording live, its modules too */
    OBJECT_MODULE,
    OBJECT_KERNEL_SYMBOL, /* one BPF program or trampoline, named by its path */
    OBJECT_INTERPRETED,   /* made up, for the frames of one language */
    OBJECT_OTHER,         /* [vsyscall], [uprobes] */
};

/* What the kernel said of the file: a build id, or else an inode, or in old recordings neither. */
struct object_identity {
    struct build_id build_id;
    uint64_t device, inode, generation;
};

enum object_state {
    OBJECT_UNOPENED,
    OBJECT_OPEN,
    OBJECT_MISSING,
    OBJECT_MISMATCHED,
    OBJECT_NOT_ELF,
    OBJECT_FORBIDDEN,
    OBJECT_NO_DESCRIPTOR,
};

/* The stages that read an object, on a thread each. */
enum object_reader {
    FOR_UNWINDING,
    FOR_NAMING,
    OBJECT_READERS
};

/* What some other module keeps about an object. Embed this as the first member. */
struct object_part {
    void (*destroy)(struct object_part *part);
};

struct object {
    atomic_size_t references;
    enum object_kind kind;
    char *path;
    struct object_identity identity;
    enum object_state state;

    /* Of an open one. The file is only mapped, so an object takes no descriptor. */
    struct elf_file *files[OBJECT_READERS];
    struct pe_file *pe; /* in their place, of one that is OBJECT_NOT_ELF; or NULL */
    struct str first_page;
    uint64_t first_page_hash;
    atomic_bool has_changed;
    bool is_copy;      /* of the file, in memory */
    bool pins_mount;   /* its mapping makes the umount of some file system fail */
    struct root *root; /* in which the paths that it gives are looked up */

    /* OBJECT_KERNEL: a symbol and its address in the recording. OBJECT_KERNEL_SYMBOL: its start. */
    char *anchor_symbol;
    uint64_t anchor_address;
    uint64_t start_address, end_address; /* of an OBJECT_KERNEL */
    /* A module's kernel; or for JIT code, that of the process that this one was forked from. */
    struct object *parent;

    struct object_part *jit_files;          /* of an OBJECT_JIT: its struct jit_files */
    struct object_part *interpreter;        /* if its file holds one, and it was looked for */
    struct object_part *vm_build;           /* the same, of a virtual machine */
    struct object_part *interpreted_places; /* of a live OBJECT_INTERPRETED */
    struct object_part *places;             /* NULL until a name is sought in it */
    struct object_part *_Atomic parts[OBJECT_READERS]; /* NULL until that reader needs one */
    atomic_size_t batches;                             /* how many of the queue's refer to it */
    uint64_t last_batch;                               /* the latest of those */
};

/* The caller has the one reference. */
struct object *object_create(enum object_kind kind, struct str path);
/* Each takes NULL. */
struct object *object_hold(struct object *object);
void object_release(struct object *object);

/*
 * Opens the object from `fd`, which it takes over, unless the file has another build id than the
 * object. With none to go by, it takes the file if `is_same_file`. Sets `state` either way; for an
 * `fd` of -1, from errno.
 */
bool object_try_file(struct object *object, int fd, bool is_same_file);
/* Has an open object read a copy of its file in place of that file, which `fd` is open on. */
bool object_use_copy(struct object *object, int fd);
/* Whether the file has the inode, and the generation, that the kernel gave. */
bool object_has_inode_of(const struct object *object, int fd);
/* Tells apart the contents that one inode has had. 0 if it has a build id, or is not open. */
uint64_t object_version(const struct object *object);
/* Whether the open file has since been written over in place, as cp does. Then never read it again.
 */
bool object_has_changed(struct object *object);
/* The path without the kernel's " (deleted)". */
struct str object_plain_path(const struct object *object);
