/* The functions that a JIT has compiled, from its perf map or jitdump. Zeroed is empty. */
#pragma once

#include "base/arena.h"
#include "base/table.h"

struct jit_function {
    uint64_t start, size;
    uint64_t time_ns; /* when it took this address; 0 in a perf map, which does not say */
    struct str name;
};

struct jit_code {
    struct table pages; /* to a list of the functions in each, latest first */
    struct jit_link *huge;
    struct arena arena;
    bool seen_dump_header;
    uint64_t latest_time_ns; /* of a jitdump's records */
};

/* Each takes the whole lines or records that `bytes` starts with, and returns their size. */
size_t jit_code_add_map(struct jit_code *code, struct str bytes);
size_t jit_code_add_dump(struct jit_code *code, struct str bytes);

/* The function that was at the address at that time, or NULL. It lives as long as `code`. */
const struct jit_function *jit_code_find(const struct jit_code *code, uint64_t address,
                                         uint64_t time_ns);
void jit_code_deinit(struct jit_code *code);
