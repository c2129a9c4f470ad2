/*
 * A frame of an interpreter or a VM has no address of its own, so it is given one: each distinct
 * function and line has a number, which is its offset in an object that is made up for the
 * language. From there on it is a location like any other.
 *
 * A program may make up names for ever. So an object that has grown large is replaced by a new one,
 * and goes with its last sample.
 */
#pragma once

#include "event/record.h"
#include "runtime/interpreted_stack.h"
#include "symbol/elf_names.h"

#include <pthread.h>

/* Zeroed is empty. */
struct interpreted_places {
    pthread_mutex_t lock;
    ARRAY(struct object *) objects; /* one for each language that has been met */
    uint64_t last_serial;
};

void interpreted_places_deinit(struct interpreted_places *places);
/* While nothing else is using them, replaces the objects that are large. True if there were any. */
bool interpreted_places_renew(struct interpreted_places *places);

/* The rest are for any thread. */

/* A language's present object, such as "[python]". It is valid until it is replaced. */
struct object *interpreted_places_object(struct interpreted_places *places, const char *path);

struct interpreted_place_key {
    uint64_t function_hash; /* of the name and the path */
    struct str name;        /* empty for a frame that is unknown */
    struct str path;
    uint32_t line;
};

/* `texts` are those of the frame's stack. */
static inline struct interpreted_place_key
interpreted_frame_key(const struct interpreted_frame *frame, const char *texts)
{
    struct str name = {texts + frame->text_offset, frame->name_len};
    return (struct interpreted_place_key){
        frame->function_hash, name, {str_end(name), frame->path_len}, frame->line};
}

/* The place's offset in that object, which is never 0. */
uint64_t interpreted_object_add(struct object *object, const struct interpreted_place_key *key);
/* Where the object is taken to lie in every process. */
struct record_map interpreted_object_map(const struct object *object);
/* The strings live as long as the object. False if it is from a recording. */
bool interpreted_object_find(struct object *object, uint64_t offset, struct place_names *names);
