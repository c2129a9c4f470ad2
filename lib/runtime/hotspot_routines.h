/* The pieces of the blobs that hold many: the interpreter's codelets, and the stubs. */
#pragma once

#include "runtime/hotspot_jvm.h"

/* False unless the interpreter is complete. */
bool hotspot_codelets_read(struct hotspot *jvm);

/* These are NULL if there is none. A stub is valid until the next call. */
const struct hotspot_routine *hotspot_codelet_find(const struct hotspot *jvm, uint64_t address);
const struct hotspot_routine *hotspot_stub_find(struct hotspot *jvm, uint64_t address);
