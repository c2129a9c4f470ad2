/*
 * Which methods are running at an address in compiled code. A "scope" is a method and a place in
 * it, and leads to the scope that it was inlined into. The compilers record one at each call and
 * safepoint, and between those only with -XX:+DebugNonSafepoints.
 */
#pragma once

#include "runtime/hotspot_blobs.h"

/* Scopes are known by their offsets, and 0 is none. */
struct hotspot_scopes {
    uint32_t next;     /* that the code comes to from an address */
    uint32_t previous; /* the last at a lower address; 0 if the next is enough */
    bool is_exact;     /* the first was recorded for that very address */
    uint32_t pushed;   /* bytes that lie below the frame there, and are gone by the next scope */
};

/* Following the code is slow, and is worth it for a caller. Without that, `pushed` is 0. */
struct hotspot_scopes hotspot_scopes_find(struct hotspot *jvm, const struct hotspot_blob *blob,
                                          uint64_t pc, bool follows_code);
/* Appends the methods that are running, innermost first. False, with none, if it cannot tell. */
bool hotspot_scopes_expand(struct hotspot *jvm, const struct hotspot_blob *blob,
                           const struct hotspot_scopes *scopes, vm_calls *calls);
