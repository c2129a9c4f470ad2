/* Every object that the records have mentioned, each once. They live as long as the set. */
#pragma once

#include "base/intern.h"
#include "event/record.h"
#include "process/address_space.h"

struct probed {
    bool done;
    struct build_id id;
};

/* Set `search` and zero the rest. */
struct objects {
    const struct search *search;
    ARRAY(struct object *) all;  /* by index */
    ARRAY(struct probed) probed; /* by index */
    struct interner keys;
    ARRAY(struct object *) by_key;

    struct interner listed_paths; /* of a recording's table of build ids */
    ARRAY(struct build_id) listed_ids;

    struct object *kernel;      /* NULL until a record maps it */
    struct space kernel_extras; /* modules and BPF programs */
};

/* Takes a RECORD_BUILD_ID, which applies to the mappings that follow. */
void objects_list_build_id(struct objects *objects, const struct record_map *entry);
/* Takes a kernel MMAP or a KSYMBOL. */
void objects_map_kernel(struct objects *objects, const struct record *record);
/* The object of a user mapping; NULL for anonymous memory. */
struct object *objects_of_mapping(struct objects *objects, const struct record_map *map);
/* Opens the file of a user mapping just long enough to read its build id. */
struct build_id objects_probe_build_id(struct objects *objects, const struct record *record);
struct object *objects_add_jit(struct objects *objects, int32_t pid);
void objects_deinit(struct objects *objects);
