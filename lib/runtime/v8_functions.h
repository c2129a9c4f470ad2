/*
 * A function in the source is a SharedFunctionInfo, here called its *shared* object. It lives in
 * the old space, and seldom moves. A frame holds a *closure* of it, which is often young: within
 * milliseconds that may have moved twice, and another closure may have its address.
 */
#pragma once

#include "runtime/v8_scripts.h"

struct v8_function {
    const struct vm_function *shown;
    const struct v8_script *script;
};

/* Whether they are one, which may have moved. One that was compiled anew is another. */
static inline bool v8_function_is(const struct v8_function *one, const struct v8_function *other)
{
    return one->shown->hash == other->shown->hash && one->script->id == other->script->id;
}

/* The shared object of a closure; 0 if the value is none. */
uint64_t v8_shared_of(struct v8 *v8, uint64_t closure);
/* No other function has had the same. 0 if the value is not the shared object of one in a script.
 */
uint64_t v8_function_key(struct v8 *v8, uint64_t shared);
/* NULL if it has no key, or cannot be read. */
const struct v8_function *v8_function_at(struct v8 *v8, uint64_t shared);
/* Of the closure at the address that the frame holds. It is no proof alone. May be NULL. */
const struct v8_function *v8_function_of_frame(struct v8 *v8);

/* Adds a call to the frame in hand. `function` may be NULL, and `position` negative. */
void v8_add_call(struct v8 *v8, const struct v8_function *function, int64_t position);
/* Adds one to code that has no source. Both texts must outlive the VM. */
void v8_add_label(struct v8 *v8, const char *prefix, const char *name);
