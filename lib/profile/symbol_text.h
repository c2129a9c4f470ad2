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
/* Whether it has no name that a programmer gave: "{{closure}}", "{lambda()#1}::operator()". */
bool symbol_is_only_closures(struct str symbol);
/* "org.Oven.knead" for the JVM's "int org.Oven.knead(long)". Empty for a name of any other form. */
struct str symbol_without_java_types(struct str symbol);

/* The parts of "Oven.knead (shop/oven.py)", which may go on with ":/srv/shop/oven.py:12". */
struct script_name {
    struct str function, file;
    struct str line; /* ":12", or empty */
};

/* False for a name of any other form. */
bool symbol_split_script_name(struct str symbol, struct script_name *name);
/* For such a function: "knead" for "Oven.knead", "Oven#knead" or "Oven::knead". Or empty. */
struct str symbol_without_first_script_scope(struct str function);

/* Takes the outermost function of a JIT's "host->inlined->inlined". */
struct str symbol_take_inlining_host(struct str *symbol);
/*
 * Removes, from what `out` holds from `start` on, the suffixes that differ from build to build:
 * "knead.llvm.1009.cold" becomes "knead.cold". Those that tell of a clone, as ".isra.0" does, stay.
 */
void symbol_remove_build_suffixes(struct buffer *out, size_t start);
/* "knead" for "knead.17": how LLVM's full LTO renames a C function whose name is taken. */
struct str symbol_without_serial_number(struct str symbol);
