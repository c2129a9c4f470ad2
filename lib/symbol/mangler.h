/*
 * gcc gives no linkage name to a C++ function that other units cannot call: one that is static, in
 * an anonymous namespace or a local class, a lambda, or a template instantiated with any of those.
 * This makes one up from the function's scopes and types in DWARF. It is not the compiler's own,
 * but demangles to the same text, so an inlined function is called as its out-of-line copy is.
 */
#pragma once

#include "symbol/dies.h"

struct mangler *mangler_create(void);
void mangler_destroy(struct mangler *mangler);

/*
 * For any DIE of a function that has no linkage name. It lives as long as the mangler. NULL if the
 * plain name is all that there is to say, as in C, if the result would be too long, or if this
 * build could not demangle it.
 */
const char *mangler_name(struct mangler *mangler, Dwarf_Die *function);
