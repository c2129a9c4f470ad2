/* Reads a JIT's file in two pieces, as when it is still growing, and looks up its own numbers. */
#pragma once

#include "fuzz.h"

#include "runtime/jit_code.h"

static inline void add_in_pieces(struct jit_code *code, struct str bytes, uint64_t *choices,
                                 size_t (*add)(struct jit_code *, struct str))
{
    struct str first = str_head(bytes, choose_below(choices, (unsigned)bytes.len + 1));
    size_t taken = add(code, first);
    CHECK(taken <= first.len);
    CHECK(add(code, str_skip(bytes, taken)) <= bytes.len - taken);
}

static inline void check_lookup(const struct jit_code *code, uint64_t address, uint64_t time_ns)
{
    const struct jit_function *function = jit_code_find(code, address, time_ns);
    CHECK(!function || (address - function->start < function->size && function->name.len));
}
