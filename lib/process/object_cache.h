/*
 * Objects by key, and the eviction of those that nothing else refers to.
 *
 * One thread owns the cache. Others may find and add objects, but must not use what they get.
 */
#pragma once

#include "symbol/object.h"

struct object_cache *object_cache_create(void);
void object_cache_destroy(struct object_cache *cache);

/* A key is a hash of whatever tells the object from others. `time_ns` is when it is needed. */
struct object_key {
    uint64_t hash;
    uint64_t time_ns;
};

/* NULL if there is none. Sets `has_changed`, unless that is NULL, as object_has_changed() says. */
struct object *object_cache_find(struct object_cache *cache, struct object_key key,
                                 bool *has_changed);
/*
 * Takes over the reference. Returns the object that has the key from now on: an open, unchanged one
 * that already had it, or else this one, which is then also found by `alias` unless that is 0.
 */
struct object *object_cache_add(struct object_cache *cache, struct object *object,
                                struct object_key key, uint64_t alias);
/* Has an object that is in the cache be found by this key too, until its time has passed. */
void object_cache_add_passing_key(struct object_cache *cache, const struct object *object,
                                  struct object_key key);
/* For an object that it gave: a reference, which any thread may use. NULL if it has gone since. */
struct object *object_cache_hold(struct object_cache *cache, const struct object *object);
/* The size of all the objects that are copies in memory. */
uint64_t object_cache_copied_bytes(struct object_cache *cache);
/* Returns whether it was time to look. */
bool object_cache_sweep(struct object_cache *cache, uint64_t now_ns);
