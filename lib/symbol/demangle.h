/* C++ and Rust names as people write them. */
#pragma once

#include "base/buffer.h"

/* Whether it begins as a mangled name does. */
static inline bool demangle_applies(const char *name)
{
    return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/*
 * Appends the name, demangled if it is mangled. A suffix such as @plt or @@GLIBC_2.34 is kept. A
 * name that would take over a megabyte, or a second to work out, stays as it is, as all do in a
 * build without libiberty.
 */
void demangle_add(struct buffer *out, const char *name, bool with_signature);
