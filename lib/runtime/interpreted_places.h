/*
 * An interpreted frame has no address, so it is given one: each distinct function and line has a
 * number, which is its offset in an object that is made up for the language. From there on it is a
 * location like any other.
 *
 * A program may make up names for ever. So an object that has grown large is replaced by a new one,
 * and goes with its last sample.
 */
#pragma once

#include "runtime/interpreter.h"
#include "symbol/elf_names.h"

/* For the thread that unwinds. Zeroed is empty. */
struct interpreted_places {
    ARRAY(struct object *) objects; /* one for each language that has been met */
    uint64_t last_serial;
};

void interpreted_places_deinit(struct interpreted_places *places);
/* The language's present object. It is valid until the next call. */
struct object *interpreted_places_object(struct interpreted_places *places,
                                         const struct language *language);

/* The frame's offset in that object, which is never 0. `texts` are those of its stack. */
uint64_t interpreted_object_add(struct object *object, const struct interpreted_frame *frame,
                                const char *texts);
/* Where the object is taken to lie in every process. */
struct record_map interpreted_object_map(const struct object *object);
/* For any thread. The strings live as long as the object. False if it is from a recording. */
bool interpreted_object_find(struct object *object, uint64_t offset, struct place_names *names);
