/*
 * The names of JIT code, for a recording.
 *
 * A JIT may name its code late, and nothing may wait for that while a recording is written. So the
 * addresses that were hit are only tallied, and are looked up as the JIT's files grow. That puts
 * their names in the log of resolve/places.h, each with the time from which it holds.
 */
#pragma once

#include "resolve/quality.h"

/* Set the first three and zero the rest. */
struct jit_hits {
    struct places *places;
    struct sites *sites;
    struct quality *quality; /* counts each frame once it is known whether it has a name */
    struct table by_jit;
};

void jit_hits_add(struct jit_hits *hits, const struct location *location, uint64_t time_ns);
/* Looks up what may now have its last name. With `all`, what there is now must do for the rest. */
void jit_hits_settle(struct jit_hits *hits, bool all);
void jit_hits_deinit(struct jit_hits *hits);
