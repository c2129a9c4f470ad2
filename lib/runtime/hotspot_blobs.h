/* From an address to the blob of the code cache that holds it. */
#pragma once

#include "runtime/hotspot_trust.h"

enum hotspot_blob_kind {
    BLOB_COMPILED, /* an nmethod of a Java method */
    BLOB_WRAPPER,  /* an nmethod that calls a native one, or stands for a method handle's link */
    BLOB_STUBS,    /* many stubs */
    BLOB_DISPATCH, /* those for virtual and interface calls */
    BLOB_GLUE,     /* adapters, which only pass a call on */
    BLOB_OTHER,    /* one stub, as a rule for calling the JVM */
};

struct hotspot_blob {
    enum hotspot_blob_kind kind;
    uint64_t address, code, code_end;
    uint32_t frame_size; /* in bytes, with the return address; 0 if it does not say */
    const struct vm_function *function; /* see hotspot_blob_function() */

    /* Of an nmethod. */
    uint64_t method;
    uint64_t entry, osr_entry;   /* the second is 0 unless a running loop can be moved into it */
    uint64_t stubs;              /* which follow the method's own code */
    uint64_t deopt_handlers[2];  /* what a return address is changed to, to deoptimise its frame */
    uint32_t original_pc_offset; /* where in that frame the true one is then kept */
    uint64_t pcs, pcs_end, scopes, metadata;

    uint64_t identity;
    uint64_t there_since_ns; /* an earlier sample may have been in another */
    struct hotspot_check checked;
    bool is_freed;
};

/* Finds the parts of the code cache. False if it has none yet. */
bool hotspot_heaps_read(struct hotspot *jvm);
/* NULL if the address is not in the code cache. */
const struct hotspot_heap *hotspot_heap_of(const struct hotspot *jvm, uint64_t address);

/* NULL if there is none. */
struct hotspot_blob *hotspot_blob_find(struct hotspot *jvm, uint64_t address);
/* For a blob that the sample was running. NULL for glue, or if unknown. */
const struct vm_function *hotspot_blob_function(struct hotspot *jvm, struct hotspot_blob *blob);
/* Whether it is still there. */
bool hotspot_blob_confirm(struct hotspot *jvm, struct hotspot_blob *blob);
