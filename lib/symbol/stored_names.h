/* The names that a recording carries: what its objects said of each address that was hit. */
#pragma once

#include "symbol/elf_names.h"

/* What a stored place is looked up by, within its object. */
struct place_key {
    uint64_t address;  /* as the chain has it: in a file, the offset */
    bool is_return;    /* so the names are those of the byte before */
    uint64_t since_ns; /* in JIT code: they hold from then until others replace them. Or 0 */
};

struct stored_place {
    struct place_key key;
    size_t serial; /* from 1, in the order of storing */
    struct place_names names;
};

struct stored_object {
    const char *path;
    struct object_identity identity;
    uint64_t version;
    struct name_sources sources;
    bool is_ambiguous; /* two files had this identity, so its places are of no use */
    ARRAY(struct stored_place) places;
};

/*
 * Takes the entries that symbol/name_log.h wrote, which may end in the middle of one. If one makes
 * no sense, sets `is_damaged` and keeps those before it.
 */
struct stored_names *stored_names_create(struct str entries, bool *is_damaged);
void stored_names_destroy(struct stored_names *names);

/* NULL if nothing is stored of it, or if `names` is NULL. */
const struct stored_object *stored_names_of(const struct stored_names *names,
                                            const struct object *object);
/* At any time, from `start` up to but not including `end`. */
bool stored_object_has_place_in(const struct stored_object *object, uint64_t start, uint64_t end);
/* The place that held at the time `key.since_ns`, or NULL. */
const struct stored_place *stored_object_find(const struct stored_object *object,
                                              struct place_key key);
