/* C++ and Rust names as people write them. */
#pragma once

#include "base/buffer.h"

/*
 * Appends the name, demangled if it is mangled. A suffix such as @plt or @@GLIBC_2.34 is kept. A
 * name that would take over a megabyte, or a second to work out, stays as it is.
 */
void demangle_add(struct buffer *out, const char *name, bool with_signature);
