/*
 * From registers and stack bytes to return addresses. The walk opens nothing and reads no memory
 * but the copy. It never guesses a caller: where the rules give out, it says so.
 */
#pragma once

#include "base/array.h"
#include "unwind/rule.h"
#include "unwind/stack_copy.h"

enum walk_end {
    WALK_ROOT,
    WALK_COPY_RAN_OUT,
    WALK_NO_RULE,      /* the last frame's code has no usable unwind information */
    WALK_LOST_TRACK,   /* its rule led somewhere impossible */
    WALK_OTHER_STACK,  /* a signal handler ran on a stack of its own, and only that was copied */
    WALK_NO_REGISTER,  /* its rule needs a frame pointer whose value is not known */
    WALK_STACK_SWITCH, /* a runtime went from one stack to another, and only that was copied */
    WALK_ENDS
};

struct walk_frame {
    uint64_t address; /* of a caller, one before its return address: inside the call */
    bool interrupted; /* the sampled frame, or one below a signal handler */
    uint64_t sp;      /* the least that its stack pointer can have been; 0 beyond the copy */
};

/* The program's code, as the walk sees it. */
struct walk_code {
    /* NULL where no code is mapped. */
    struct unwind_rule *(*find_rule)(struct walk_code *code, uint64_t address, bool is_caller);
    /* One that needs only the stack pointer, or NULL. */
    struct unwind_rule *(*find_rule_without_fp)(struct walk_code *code, uint64_t address,
                                                bool is_caller);
    /* Whether a stack that ends here lacks only libc's start-up code. */
    bool (*is_thread_start)(struct walk_code *code, uint64_t address);
    /* False only if the instruction before `return_address` is known not to be a call. */
    bool (*may_follow_call)(struct walk_code *code, uint64_t return_address);

    /* The walk sets this. In its calls of find_rule(), they are those of that address's frame. */
    const struct registers *registers;
};

struct walk_input {
    const struct cpu *cpu;
    struct registers registers;
    struct str stack;
    struct str kernel_chain; /* u64s: the user part of the kernel's frame-pointer walk, or empty */
};

static inline struct stack_copy walk_input_stack(const struct walk_input *input)
{
    return (struct stack_copy){input->registers.values[input->cpu->sp], input->stack,
                               input->cpu->word_size};
}

typedef ARRAY(struct walk_frame) walk_frames;

/*
 * Following a frame record out of a function that hides its caller leads to the caller's caller,
 * which has this rule. If that made a direct call, this adds the function between them, at its
 * entry: where in it the call was is not known.
 */
static inline void walk_frames_add_hidden(walk_frames *frames, const struct unwind_rule *rule,
                                          uint64_t return_address)
{
    if (rule->callee_distance)
        array_push(frames, (struct walk_frame){return_address + (uint64_t)rule->callee_distance,
                                               true, array_last(frames).sp});
}

/* Replaces `frames`, leaf first. */
enum walk_end unwind_walk(const struct walk_input *input, struct walk_code *code,
                          walk_frames *frames);
