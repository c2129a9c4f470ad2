/* Follows a process's perf map and jitdump as they grow. */
#pragma once

#include "runtime/jit_code.h"
#include "symbol/object.h"

struct jit_names *jit_names_create(const struct object *object);
void jit_names_destroy(struct jit_names *names);

/* Reads what has been written since the last call. */
void jit_names_refresh(struct jit_names *names);
const struct jit_function *jit_names_find(const struct jit_names *names, uint64_t address,
                                          uint64_t time_ns);
/* Why a map that is there was not read, or NULL. */
const char *jit_names_refusal(const struct jit_names *names);
