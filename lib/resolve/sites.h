/*
 * A site is a location with its frames. It is worked out once for each distinct location, and is
 * kept with the object, so that it goes when the object does.
 */
#pragma once

#include "resolve/places.h"
#include "samples/sample.h"

struct site {
    uint64_t offset;
    struct jit_identity jit;
    bool named;
    bool is_trampoline; /* of an interpreter, so that its name does not say what ran */
    bool was_drafted;   /* the sink has left its memos in the frames; see name_ahead.h */
    size_t text_size;   /* of the frames' names */
    size_t count;
    struct frame frames[]; /* inlined calls first, then their host */
};

static inline bool site_has_name(const struct site *site)
{
    return site->named && !site->is_trampoline;
}

/* `places` must outlive them. The caches may grow with the number of `workers`. */
struct sites *sites_create(struct places *places, const struct name_options *options,
                           unsigned workers);
void sites_destroy(struct sites *sites);

/*
 * Frames of a chain show user addresses as file offsets, so all processes share them; a sample with
 * no chain shows the address at run time. Valid until sites_look_again().
 */
struct site *sites_find(struct sites *sites, const struct location *location, bool in_chain,
                        uint64_t time_ns);
/*
 * That of a location in a chain, if it has been made; or NULL. It changes
 * nothing, so many threads may call it at once. Outside JIT code, `jit` is zeroed.
 */
struct site *sites_peek(const struct sites *sites, const struct location *location,
                        struct jit_identity jit);
/* Lets JIT files be read again, and caches that have grown large be emptied. */
void sites_look_again(struct sites *sites);
/* The same, and empties all the caches, so that each place is found anew. */
void sites_forget(struct sites *sites);
/* While recording, before sites_look_again(). See process/cache_term.h. */
void sites_set_time(struct sites *sites, uint64_t time_ns);
/* The frame that ends a stack whose root was not reached. */
struct frame *sites_truncation(struct sites *sites);
