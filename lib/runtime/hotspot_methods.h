/* From a JVM's Method to its name and lines. */
#pragma once

#include "runtime/hotspot_trust.h"

struct hotspot_method {
    const struct vm_function *function;
    uint64_t bytecodes, bytecodes_size;
    uint64_t pool_cache; /* which each of its interpreted frames holds too */
    struct str lines;    /* as the JVM packs them; empty unless they are wanted */

    uint64_t identity;       /* a hash of all the above */
    uint64_t there_since_ns; /* an earlier sample may have been in another */
    struct hotspot_check checked;
};

/*
 * The address must be of a method that the sample was running. NULL unless there is a method there,
 * and it was there then. An nmethod may outlast its methods, so one's word is no proof of that.
 */
const struct hotspot_method *hotspot_method_find(struct hotspot *jvm, uint64_t address);
/* Its line is that of the bytecode at `index`. The method may be NULL. */
struct vm_call hotspot_method_call(const struct hotspot *jvm, const struct hotspot_method *method,
                                   uint64_t index);
