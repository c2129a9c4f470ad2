/*
 * The structure of a demangled name, as far as folding and labelling need it. Names come from C++,
 * Rust, Go, Java and JavaScript, and some are cut short, so brackets need not balance.
 */
#pragma once

#include "base/buffer.h"

/* Without the function's own argument list and whatever follows that. */
struct str symbol_without_arguments(struct str symbol);
/* Appends `symbol` without template arguments: "std::vector::push_back". */
void symbol_add_without_templates(struct buffer *out, struct str symbol);
/* Without its outermost namespace, class or package. Empty when it has none. */
struct str symbol_without_first_scope(struct str symbol);
/* Takes the outermost function of a JIT's "host->inlined->inlined". */
struct str symbol_take_inlining_host(struct str *symbol);
