/*
 * One process's V8, and the objects on its heap.
 *
 * An object is held as its tagged pointer, and 0 is none. Each function here takes 0 and gives 0,
 * so a chain of reads needs one check at its end. Every cache is keyed by what an object holds as
 * well as by where it is, since the collector gives the same address to one object after another.
 */
#pragma once

#include "runtime/v8_layout.h"
#include "runtime/v8_tenure.h"

/* Instance types. */
enum {
    V8_FIRST_NON_STRING_TYPE = 128,
    V8_NO_TYPE = UINT16_MAX
};

struct v8_code_range {
    uint64_t start;
    struct v8_code *code;
};

/* Where V8 has copied its builtins to, so that JIT code can reach them with a short call. */
struct v8_copy {
    uint64_t start;
    struct v8_tenure tenure;
};

struct v8 {
    struct vm vm;

    /* Of the frame in hand. */
    struct vm_frame *frame;
    struct remote *memory;
    const struct v8_version *version;
    const struct v8_symbols *symbols;

    struct table scripts, functions;   /* by a hash of what identifies each */
    struct table bytecodes;            /* by address */
    ARRAY(struct v8_code_range) codes; /* in order, and without overlaps */
    uint64_t code_map;                 /* that all JIT code starts with; 0 until it is seen */
    struct table searched_pages;       /* when no code was found in each */
    ARRAY(struct v8_copy) copies;
    struct table shapes;  /* by a hash of the code and the offset */
    struct table returns; /* of deoptimised code, by a hash of the code and the exit */
    struct table labels;  /* functions that stand for other code, by their name's pointer */
};

static inline const struct v8_build *v8_build_of(const struct v8 *v8)
{
    return (const struct v8_build *)v8->vm.build;
}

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

/* What the frame at the frame pointer holds there. 0 if it has not come so far. */
static inline uint64_t v8_slot(const struct v8 *v8, enum v8_slot slot)
{
    const struct vm_frame *frame = v8->frame;
    struct stack_copy stack = frame->stack;
    uint64_t address = frame->registers->values[frame->cpu->fp] + (uint64_t)slot, value;
    return registers_has(frame->registers, frame->cpu->fp) &&
                   stack_copy_load(&stack, address, &value)
               ? value
               : 0;
}
