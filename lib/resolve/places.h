/*
 * What there is to say of a location: from the names that a recording carries, from the files at
 * hand, from the kernel or from a JIT. What it takes to find that is kept with the object.
 */
#pragma once

#include "resolve/chain.h"
#include "runtime/jit_names.h"
#include "symbol/name_log.h"

/* All that this points to must outlive the places. */
struct places_options {
    const struct search *search;
    struct name_options names;
    struct name_log *log; /* gets each place that is found; may be NULL */
};

struct places *places_create(const struct places_options *options);
void places_destroy(struct places *places);

/* Valid until the next call. The names of JIT code are not mangled. */
const struct place_names *places_find(struct places *places, const struct location *location,
                                      uint64_t time_ns);
/* Lets JIT files be read again. */
void places_look_again(struct places *places);
/* Leaves the log empty, and ready for another recording. */
void places_restart_log(struct places *places);
/* Starts to read the kernel's symbols, on a thread, if they will be needed. */
void places_expect_kernel(struct places *places, struct object *kernel);
/* After the last place: says how many notices about single files were left out. */
void places_finish(const struct places *places);

/* Tells a JIT's function from the others that have had its address. Zeroed where there is none. */
struct jit_identity {
    const void *owner; /* the process's JIT, one that it was forked from, or the stored names */
    uint64_t serial;
};

static inline bool jit_identity_equal(struct jit_identity a, struct jit_identity b)
{
    return a.owner == b.owner && a.serial == b.serial;
}

/* Much quicker than places_find(), and logs nothing. */
struct jit_identity places_identify_jit(struct places *places, const struct location *location,
                                        uint64_t time_ns);
/* For each JIT in a batch, after places_look_again(). No sample from before that time is to come.
 */
void places_expect_jit(struct places *places, struct object *jit, uint64_t from_ns);
/* After that, many threads may identify its functions at once. False if there is more to read
 * first. */
bool places_peek_jit(const struct places *places, const struct location *location, uint64_t time_ns,
                     struct jit_identity *identity);

/* How long samples wait for a JIT's names. See holding.h. */
enum jit_wait {
    JIT_WAIT_LIMITED,
    JIT_WAIT_FOR_EXIT,
    JIT_WAIT_NEVER,
    JIT_WAIT_RAN_OUT,    /* the limited wait brought nothing */
    JIT_WAIT_OVERFLOWED, /* the queue had no more room */
};

struct jit_progress {
    struct jit_names *names;
    enum jit_wait wait;
};

/* With its names as fresh as places_find() has them. */
struct jit_progress *places_jit_progress(struct places *places, struct object *jit);
/* Of one that is expected. It changes nothing. */
const struct jit_progress *places_known_jit_progress(const struct object *jit);

/* What has been found out about a file that a place was sought in. */
struct file_findings {
    bool has_changed;
    bool is_stripped;
};

struct file_findings places_file_findings(const struct object *object);
/* Whether the recording that is read has anything on this location in a file, if only no name. */
bool places_is_stored(const struct places *places, const struct location *location);
