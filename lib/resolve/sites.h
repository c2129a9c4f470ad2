/* From a location to its frames, worked out once for each distinct location. */
#pragma once

#include "resolve/chain.h"
#include "samples/sample.h"
#include "symbol/elf_names.h"

struct site {
    struct location location;
    const struct jit_function *jit_function;
    bool named;
    size_t count;
    struct frame frames[]; /* inlined calls first, then their host */
};

struct sites *sites_create(const struct search *search, const struct name_options *options);
void sites_destroy(struct sites *sites);

/*
 * Frames of a chain show user addresses as file offsets, so all processes share them; a sample with
 * no chain shows the address at run time. Valid until sites_begin_batch().
 */
struct site *sites_find(struct sites *sites, const struct location *location, bool in_chain,
                        uint64_t time_ns);
/* Starts to read the kernel's symbols, on a thread. Only the first call with a kernel counts. */
void sites_expect_kernel(struct sites *sites, const struct object *kernel);
/* Lets JIT files be read again, and empties the cache if it has grown large. */
void sites_begin_batch(struct sites *sites);
/* The frame that ends a stack whose root was not reached. */
struct frame *sites_truncation(struct sites *sites);
struct arena *sites_arena(struct sites *sites);

/* The function that holds a kernel address, which is moved to its start; or NULL. */
const char *sites_kernel_function(struct sites *sites, const struct object *kernel,
                                  uint64_t *address);
/* Appends why an object's frames have no names, and what to do about it. */
void sites_explain_unnamed(struct sites *sites, const struct object *object, struct buffer *out);
