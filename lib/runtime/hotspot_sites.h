/* All that follows from an address in the code cache alone, worked out once while its blob lives.
 */
#pragma once

#include "runtime/hotspot_scopes.h"

enum hotspot_role {
    SITE_INTERPRETER, /* with a whole frame */
    SITE_ENTERING,    /* the interpreter, before it has a frame */
    SITE_FILLING,     /* while it fills that in */
    SITE_LEAVING,     /* after it has taken that down */
    SITE_UNPACKED,    /* with a frame that deoptimisation has made, and may not have filled in */
    SITE_NMETHOD,
    SITE_DEOPTIMISED, /* a return address that stands for another */
    SITE_GLUE,
    SITE_CALL_STUB, /* by which the JVM calls Java */
    SITE_BARRIER,   /* a return address that stands for a virtual thread's frames on the heap */
    SITE_THAW,      /* the stubs that copy those back */
    SITE_STUB,
};

struct hotspot_site {
    uint64_t pc;
    enum hotspot_role role;
    struct hotspot_blob *blob; /* NULL in the interpreter */
    uint64_t start, end;       /* of the method, stub or codelet */
    enum hotspot_shape shape;
    bool is_return_address; /* could be one, that is */
    bool has_record;        /* a stub that keeps a frame pointer */
    uint64_t callee;        /* of a return address; 0 if it is not known */
    struct hotspot_scopes scopes;
    const struct vm_function *function; /* of a stub */

    /* These are filled in when first needed. */
    const struct vm_call *calls;
    size_t call_count;
    struct unwind_rule *scanned;
};

/* Of a caller, `pc` is the return address. NULL if no code is known to be there. */
struct hotspot_site *hotspot_site_find(struct hotspot *jvm, uint64_t pc, bool is_caller);
/* Appends the methods that run at a site in an nmethod, innermost first. */
void hotspot_site_add_calls(struct hotspot *jvm, struct hotspot_site *site, vm_calls *calls);
/* The rule that following its instructions to a return gives. RULE_UNKNOWN if none. */
struct unwind_rule hotspot_site_scan(struct hotspot *jvm, struct hotspot_site *site,
                                     bool is_caller);
