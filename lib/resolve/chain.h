/* A sample's stack as places in objects: unwound, but not yet named. */
#pragma once

#include "symbol/object.h"
#include "unwind/walk.h"

struct location {
    const struct object *object; /* NULL where nothing is mapped */
    uint64_t offset;  /* to look up: in the file, or for kernel and JIT code the address */
    uint64_t address; /* at run time, as recorded */
    bool is_return;   /* `address` is a return address, so `offset` is for the byte before it */
    bool is_leaf;     /* the first of the kernel or user part, or interrupted by a signal */
    bool in_kernel;
};

struct chain {
    ARRAY(struct location) locations; /* leaf first */
    bool has_callers;                 /* the event records stacks, not only the sampled address */
    enum walk_end end;
};
