/* Tables from an offset in code or bytecode to where in the source that came from. */
#pragma once

#include "runtime/v8_heap.h"

enum {
    V8_NO_POSITION = -1,
    V8_NOT_INLINED = -1
};

struct v8_position {
    int32_t in_source; /* or V8_NO_POSITION */
    int32_t inlining;  /* which inlined call it is part of, or V8_NOT_INLINED */
};

#define V8_NOWHERE ((struct v8_position){V8_NO_POSITION, V8_NOT_INLINED})

struct v8_position_entry {
    uint64_t start; /* one more than the offset */
    struct v8_position position;
};

typedef ARRAY(struct v8_position_entry) v8_position_list;

/* Zeroed is empty. */
struct v8_positions {
    const struct v8_position_entry *items;
    size_t count;
};

/* From the bits that V8 packs one into. */
struct v8_position v8_position_unpack(uint64_t bits);
/* Offsets must come in order. Unless lines are wanted, only changes of inlining are added. */
void v8_position_list_add(const struct v8 *v8, v8_position_list *list, int64_t offset,
                          struct v8_position position);
/* Moves it to the arena. */
struct v8_positions v8_position_list_keep(struct v8 *v8, v8_position_list *list);
/* Both of those, for one of V8's tables. */
bool v8_positions_read(struct v8 *v8, uint64_t table, struct v8_positions *positions);
/* An offset of -1 is the check of the stack that a function starts with. */
struct v8_position v8_positions_find(const struct v8_positions *positions, int64_t offset);

/*
 * Baseline code has a table of how much was made from each bytecode. This turns that into
 * positions, given those of the bytecode. It leaves `positions` alone if that cannot be done.
 */
void v8_positions_of_baseline(struct v8 *v8, struct str sizes, uint64_t bytecode,
                              struct v8_positions *positions);
