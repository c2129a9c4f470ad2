/*
 * What is known of one process's V8. The collector gives the same address to one object after
 * another, so what is cached is either keyed by what the object holds, or has a tenure.
 */
#pragma once

#include "runtime/v8_layout.h"
#include "runtime/v8_tenure.h"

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

    struct table types;                /* one more than that of each map that is often met */
    struct table scripts, functions;   /* by a hash of what identifies each */
    struct table bytecodes;            /* by address */
    ARRAY(struct v8_code_range) codes; /* in order, and without overlaps */
    uint64_t code_map;                 /* that all JIT code starts with; 0 until it is seen */
    struct table searched_pages;       /* when no code was found in each */
    ARRAY(struct v8_copy) copies;
    struct table shapes;            /* by a hash of the code and the offset */
    struct v8_x86_decoder *decoder; /* NULL until it is needed */
    struct table returns;           /* of deoptimised code, by a hash of the code and the exit */
    struct table labels; /* functions that stand for other code, by their name's pointer */
};

static inline const struct v8_build *v8_build_of(const struct v8 *v8)
{
    return (const struct v8_build *)v8->vm.build;
}

/* What the frame at the frame pointer holds there. 0 if it has not come so far. */
static inline uint64_t v8_slot(const struct v8 *v8, enum v8_slot slot)
{
    const struct vm_frame *frame = v8->frame;
    struct stack_copy stack = frame->stack;
    uint64_t address = frame->registers->values[frame->cpu->fp] + (uint64_t)slot, value;
    bool is_pushed = registers_has(frame->registers, frame->cpu->fp) &&
                     address >= frame->registers->values[frame->cpu->sp];
    return is_pushed && stack_copy_load(&stack, address, &value) ? value : 0;
}
