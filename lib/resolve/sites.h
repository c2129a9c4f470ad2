/*
 * A site is a location with its frames. It is worked out once for each distinct location, and is
 * kept with the object, so that it goes when the object does.
 */
#pragma once

#include "resolve/chain.h"
#include "runtime/jit_names.h"
#include "samples/sample.h"
#include "symbol/elf_names.h"

/* Tells a JIT's function from the others that have had its address. Zeroed for other code. */
struct jit_identity {
    const struct object *owner; /* the process's JIT, or one that it was forked from */
    uint64_t serial;
};

struct site {
    uint64_t offset;
    struct jit_identity jit;
    bool named;
    size_t count;
    struct frame frames[]; /* inlined calls first, then their host */
};

struct sites *sites_create(const struct search *search, const struct name_options *options);
void sites_destroy(struct sites *sites);

/*
 * Frames of a chain show user addresses as file offsets, so all processes share them; a sample with
 * no chain shows the address at run time. Valid until sites_look_again().
 */
struct site *sites_find(struct sites *sites, const struct location *location, bool in_chain,
                        uint64_t time_ns);
/* Lets JIT files be read again, and caches that have grown large be emptied. */
void sites_look_again(struct sites *sites);
/* The frame that ends a stack whose root was not reached. */
struct frame *sites_truncation(struct sites *sites);

/* Starts to read the kernel's symbols, on a thread. Only the first call with a kernel counts. */
void sites_expect_kernel(struct sites *sites, struct object *kernel);
/* The function that holds a kernel address, which is moved to its start; or NULL. */
const char *sites_kernel_function(struct sites *sites, struct object *kernel, uint64_t *address);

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
    struct table unnamed_so_far; /* from an unnamed address to its frames; see quality.h */
};

/* With its names as fresh as sites_find() has them. */
struct jit_progress *sites_jit_progress(struct sites *sites, struct object *jit);

/* What has been found out about a file that a site was made in. */
struct file_findings {
    bool has_changed;
    bool is_stripped;
};

struct file_findings sites_file_findings(const struct object *object);
/* After the last site: says how many notices about single files were left out. */
void sites_finish(const struct sites *sites);
