/*
 * Which methods are running at an address in compiled code. A "scope" is a method and a place in
 * it, and leads to the scope that it was inlined into. The compilers record one at each call and
 * safepoint, and between those only with -XX:+DebugNonSafepoints.
 */
#pragma once

#include "runtime/hotspot_blobs.h"

/* The first scope that is recorded at `pc` or after it, or 0. */
uint32_t hotspot_scope_find(struct hotspot *jvm, const struct hotspot_blob *blob, uint64_t pc,
                            bool *is_exact);
/* Appends it and those that it is in. False, with none, if they are not all of this blob. */
bool hotspot_scope_expand(struct hotspot *jvm, const struct hotspot_blob *blob, uint32_t scope,
                          vm_calls *calls);
