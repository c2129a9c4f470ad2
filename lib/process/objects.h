/*
 * The objects that records have mentioned, each once.
 *
 * One is known by its path and build id, or without that by its inode. While recording, its file is
 * opened as soon as it is mapped, since it may be gone a moment later; in a replay, when a sample
 * first hits it. When nothing refers to an object any more, it stays for a while in a bounded
 * cache, so that a compiler that runs a thousand times is read once.
 */
#pragma once

#include "event/record.h"
#include "process/address_space.h"
#include "process/mapped_file.h"

/* Fills in the `interpreter` and `vm_build` of an object, on whichever thread opens it. */
typedef void runtime_finder(struct object *object);

/* `find_runtimes` is for a live recording, and may be NULL. */
struct objects *objects_create(const struct search *search, runtime_finder *find_runtimes);
void objects_destroy(struct objects *objects);

/* What the recording that is read has for it, or NULL. */
const struct stored_object *objects_stored_names(const struct objects *objects,
                                                 const struct object *object);

/*
 * While recording: opens the file of an MMAP2 ahead of its turn, and returns a reference to its
 * object, or NULL. Only this may use any thread.
 */
struct object *objects_open_early(struct objects *objects, const struct record *record);

/* Takes a RECORD_BUILD_ID, which applies to the mappings that follow. */
void objects_list_build_id(struct objects *objects, const struct record_map *entry);
/* The object of a user mapping; NULL for anonymous memory. Hold it before the next sweep. */
struct object *objects_of_mapping(struct objects *objects, const struct record_map *map,
                                  const struct mapper *mapper);
/* Opens an object whose state is OBJECT_UNOPENED, if it has a file. */
void objects_open(struct objects *objects, struct object *object);
/*
 * A new object for the anonymous code of a process. A map written before `not_before_ns` is not its
 * own; with 0, /proc says when it started. The caller has the one reference.
 */
struct object *objects_create_jit(struct objects *objects, int32_t pid, uint64_t not_before_ns);
/* Takes the mapping by which a process announces its jitdump. */
void objects_set_jit_dump(struct objects *objects, struct object *jit, const struct record_map *map,
                          uint64_t time_ns);

/* Takes a kernel MMAP or a KSYMBOL. */
void objects_map_kernel(struct objects *objects, const struct record *record);
/* The image, or NULL until a record maps it. */
struct object *objects_kernel(const struct objects *objects);
/* The modules and BPF programs. */
const struct address_space *objects_kernel_extras(const struct objects *objects);
/* The module or BPF program at the address, or else the image. */
struct object *objects_kernel_at(const struct objects *objects, uint64_t address);

/* Now and then, empties the cache of what is too old or too much. `now_ns` is that of a record. */
void objects_sweep(struct objects *objects, uint64_t now_ns);
