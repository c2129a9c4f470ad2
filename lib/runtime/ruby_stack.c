#include "runtime/ruby_stack.h"

#include "runtime/ruby_code.h"
#include "runtime/ruby_context.h"

enum {
    WORD = sizeof(uint64_t),
    MOST_FRAMES = 2 * DEEPEST_INTERPRETED,
    /* Of the whole walk, from a block out to the method that it is written in. */
    MOST_OUTWARD_STEPS = 4 * DEEPEST_INTERPRETED
};

/* A frame points to the flags of its environment. These words lie so far before them. */
enum {
    BEFORE_FLAGS_OUTER = WORD, /* of a block: the environment that it is written in */
    BEFORE_FLAGS_METHOD = 2 * WORD,
    POINTER_TAGS = 3
};

enum environment_flag {
    IS_OUTERMOST = 0x2,
    ENDS_RUN = 0x20, /* VM_FRAME_FLAG_FINISH */
    IS_DEFINED_METHOD = 0x40,
    KIND_MASK = 0x7fff0001
};

enum frame_kind {
    KIND_METHOD = 0x11110001,
    KIND_BLOCK = 0x22220001,
    KIND_CLASS = 0x33330001,
    KIND_TOP = 0x44440001,
    KIND_C_METHOD = 0x55550001,
    KIND_C_BLOCK = 0x66660001,
    KIND_EVAL = 0x77770001,
    KIND_RESCUE = 0x78880001,
    KIND_DUMMY = 0x79990001
};

struct frame_walk {
    struct ruby_read in;
    size_t outward_steps;
};

struct control_frame {
    uint64_t pc, iseq, environment;
    uint32_t flags;
};

static struct control_frame read_frame(struct remote *memory, uint64_t address)
{
    uint64_t environment = remote_u64(memory, address + RUBY_FRAME_ENVIRONMENT);
    return (struct control_frame){remote_u64(memory, address + RUBY_FRAME_PC),
                                  remote_u64(memory, address + RUBY_FRAME_ISEQ), environment,
                                  remote_u32(memory, environment)};
}

static bool runs_ruby_code(const struct control_frame *frame)
{
    switch (frame->flags & KIND_MASK) {
    case KIND_METHOD:
    case KIND_BLOCK:
    case KIND_CLASS:
    case KIND_EVAL:
    case KIND_RESCUE:
        return true;
    case KIND_TOP:
        /* An extension is initialised in one that has no instructions. */
        return frame->pc;
    default:
        return false;
    }
}

/* The environment of the method, class or file that the code is written in. 0 if it has no end. */
static uint64_t find_outermost(struct frame_walk *walk, uint64_t environment)
{
    struct remote *memory = walk->in.memory;
    while (!(remote_u32(memory, environment) & IS_OUTERMOST)) {
        if (walk->outward_steps++ >= MOST_OUTWARD_STEPS || memory->has_failed)
            return 0;
        environment =
            remote_u64(memory, environment - BEFORE_FLAGS_OUTER) & ~(uint64_t)POINTER_TAGS;
    }
    return environment;
}

static bool add_ruby_frame(struct frame_walk *walk, const struct control_frame *frame)
{
    const struct ruby_read *in = &walk->in;
    bool is_defined = frame->flags & IS_DEFINED_METHOD;
    uint64_t environment =
        is_defined ? frame->environment : find_outermost(walk, frame->environment);
    struct ruby_callee callee = {frame->iseq, frame->pc, .is_named_by_method = is_defined};
    if (is_defined || (remote_u32(in->memory, environment) & KIND_MASK) == KIND_METHOD)
        callee.method_slot = remote_u64(in->memory, environment - BEFORE_FLAGS_METHOD);
    struct interpreted_function *function = frame->iseq ? ruby_function_of(in, &callee) : NULL;
    if (!function)
        return false;

    struct ruby_code_place place = ruby_code_place_of(function);
    uint32_t line = in->read->wants_lines ? ruby_line_at(in, &place.instructions, frame->pc) : 0;
    if (!interpreted_stack_push(in->read->stack, function, line))
        return false;
    if (frame->flags & ENDS_RUN)
        interpreted_stack_end_run(in->read->stack, 0);
    return true;
}

static bool add_c_frame(const struct ruby_read *in, const struct control_frame *frame,
                        const struct control_frame *caller)
{
    struct interpreted_stack *stack = in->read->stack;
    struct ruby_callee callee = {
        .pc = caller->pc,
        .method_slot = remote_u64(in->memory, frame->environment - BEFORE_FLAGS_METHOD),
        .is_named_by_method = true};
    struct interpreted_function *function = ruby_function_of(in, &callee);
    if (!function || !interpreted_stack_push(stack, function, 0))
        return false;
    /* The leaf's function marks where its work begins, even among frames that have no names. */
    bool is_called_by_loop = runs_ruby_code(caller);
    if (!is_called_by_loop || stack->frames.count == 1)
        interpreted_stack_end_native_run(stack, ruby_code_place_of(function).native_function,
                                         is_called_by_loop);
    return true;
}

static bool add_frame(struct frame_walk *walk, const struct control_frame *frame,
                      const struct control_frame *caller)
{
    uint32_t kind = frame->flags & KIND_MASK;
    if (runs_ruby_code(frame))
        return add_ruby_frame(walk, frame);
    if (kind == KIND_C_METHOD)
        return add_c_frame(&walk->in, frame, caller);
    return kind == KIND_C_BLOCK || kind == KIND_TOP || kind == KIND_DUMMY;
}

/* Frames are an array that grows down from the end of the VM's stack. The first is a dummy. */
bool ruby_read_stack(const struct interpreter *interpreter, struct stack_read *read)
{
    const struct ruby *ruby = (const struct ruby *)interpreter;
    struct remote *memory = read->memory;
    size_t ids_named = 0;
    struct frame_walk walk = {{ruby, &ruby->at, read, memory, .ids_named = &ids_named}};
    uint64_t context = ruby_find_context(&walk.in);
    if (!context)
        return true;
    uint64_t leaf = remote_u64(memory, context + RUBY_CONTEXT_FRAME);
    uint64_t end = remote_u64(memory, context + RUBY_CONTEXT_STACK) +
                   remote_u64(memory, context + RUBY_CONTEXT_STACK_WORDS) * WORD;
    uint64_t count = (end - leaf) / ruby->at.frame_size;
    if (count > MOST_FRAMES)
        return false;

    struct control_frame frame = read_frame(memory, leaf);
    for (uint64_t i = 1; i < count; i++) {
        struct control_frame caller = read_frame(memory, leaf + i * ruby->at.frame_size);
        if (memory->has_failed || !add_frame(&walk, &frame, &caller))
            return false;
        frame = caller;
    }
    return (frame.flags & KIND_MASK) == KIND_DUMMY;
}
