/* A sample's stack as locations in objects: unwound, but not yet named. */
#pragma once

#include "event/record.h"
#include "symbol/object.h"
#include "unwind/walk.h"

/* It holds no reference. Whoever keeps one past the next record must hold its object. */
struct location {
    struct object *object; /* NULL where nothing is mapped */
    uint64_t offset;       /* to look up: in the file, or for kernel and JIT code the address */
    uint64_t address;      /* at run time, as recorded */
    bool is_return; /* `address` is a return address, so `offset` is for the byte before it */
    bool is_leaf;   /* the first of the kernel or user part, or interrupted by a signal */
    bool in_kernel;
};

/* What became of a sample's interpreted frames. See weave.h. */
enum interpreted_outcome {
    INTERPRETED_NONE, /* it has none, or none were asked for */
    INTERPRETED_WOVEN,
    INTERPRETED_ALONE, /* they were read late, and stand in place of the native ones */
    INTERPRETED_MISSING,
};

struct chain {
    ARRAY(struct location) locations; /* leaf first */
    bool has_callers;                 /* the event records stacks, not only the sampled address */
    bool has_missed;                  /* the walk met a user address at which nothing is mapped */
    bool is_unsampled;                /* it has no locations, as no stack was taken */
    bool has_outgrown_copy; /* the walk ended so, even if interpreted frames have made it whole */
    enum walk_end end;
    enum held_read held;
    size_t stack_used; /* by the walk, in bytes */
    enum interpreted_outcome interpreted;
    enum held_read why_missing;
};

/* A chain that holds its objects. Zeroed is none. */
struct kept_chain {
    struct chain chain;
    bool is_set;
};

void kept_chain_set(struct kept_chain *kept, const struct chain *chain);
void kept_chain_swap(struct kept_chain *a, struct kept_chain *b);
void kept_chain_clear(struct kept_chain *kept);
void kept_chain_deinit(struct kept_chain *kept);

/* Leaves it as a zeroed one, but for the room that it has. */
static inline void chain_clear(struct chain *chain)
{
    *chain = (struct chain){.locations = {chain->locations.items, 0, chain->locations.capacity}};
}

/* How many of its locations come before the first that is not the kernel's. */
size_t chain_kernel_depth(const struct chain *chain);
/* Appends it as u64s in the kernel's form, for walker_walk() and perf to read back. */
void chain_encode(struct buffer *out, const struct chain *chain);

static inline bool location_is_in(const struct location *location, enum object_kind kind)
{
    return location->object && location->object->kind == kind;
}
