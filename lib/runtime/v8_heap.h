/*
 * The objects on V8's heap. One is held as its tagged pointer, and 0 is none. Each function here
 * takes 0 and gives 0, so a chain of reads needs one check at its end.
 */
#pragma once

#include "runtime/v8_process.h"

/* Instance types. */
enum {
    V8_FIRST_NON_STRING_TYPE = 128,
    V8_CLOSURE_TYPE_COUNT = 17, /* classes and the built-in constructors have their own */
    V8_NO_TYPE = UINT16_MAX
};

static inline bool v8_is_pointer(uint64_t value)
{
    const unsigned address_bits = 48;
    return value % V8_WORD == 1 && value >> address_bits == 0;
}

static inline int32_t v8_smi_value(uint64_t smi)
{
    return (int32_t)(smi >> 32);
}

/* Of the object's member at that offset. */
static inline uint64_t v8_address(uint64_t object, uint64_t offset)
{
    return object - 1 + offset;
}

static inline uint64_t v8_word(struct v8 *v8, uint64_t object, uint64_t offset)
{
    return object ? remote_u64(v8->memory, v8_address(object, offset)) : 0;
}

static inline uint32_t v8_u32(struct v8 *v8, uint64_t object, uint64_t offset)
{
    return object ? remote_u32(v8->memory, v8_address(object, offset)) : 0;
}

static inline int32_t v8_smi(struct v8 *v8, uint64_t object, uint64_t offset)
{
    return v8_smi_value(v8_word(v8, object, offset));
}

/*
 * V8_NO_TYPE unless the value is an object. If the collector has left word of where it has moved
 * that to, the value is updated.
 */
uint32_t v8_type_of(struct v8 *v8, uint64_t *value);
/* The object, if it has that type. */
uint64_t v8_as(struct v8 *v8, uint64_t value, uint32_t type);
/* What an array holds at that index, with a weak reference made strong. */
uint64_t v8_array_item(struct v8 *v8, uint64_t array, uint64_t index);
/* Appends what a byte array holds. False if the value is no object, or is too large. */
bool v8_add_bytes(struct v8 *v8, uint64_t value, struct buffer *out);

/* Characters that lie together. */
struct v8_piece {
    uint64_t address;
    uint32_t length;
    uint32_t width; /* of each, in bytes */
};

typedef ARRAY(struct v8_piece) v8_pieces;

/* Appends them in order. False if the value is no string, or some of it cannot be read. */
bool v8_string_pieces(struct v8 *v8, uint64_t value, v8_pieces *pieces);
/* The same, as UTF-8, and cut at LONGEST_VM_NAME. */
bool v8_add_string(struct v8 *v8, uint64_t value, struct buffer *out);

/* False once the process has gone, or has given back the page that the object started in. */
static inline bool v8_is_there(struct v8 *v8, uint64_t address)
{
    uint64_t first;
    return !v8->memory->is_gone && remote_try(v8->memory, address, &first, sizeof first) && first;
}
