#include "runtime/php_stack.h"

#include "process/live_registers.h"
#include "runtime/php_function.h"

#define USUAL_THREAD_STACK (8 * MIB)
/* Some frames are passed over, so this bounds a walk that goes in a circle. */
enum {
    MOST_STEPS = 2 * DEEPEST_INTERPRETED
};

/* Where the loop keeps its frame and instruction: as gcc builds it, and as built for tail calls. */
static const struct {
    unsigned frame, instruction;
} loop_registers[] = {
#if defined(__aarch64__)
    {PERF_REG_ARM64_X27, PERF_REG_ARM64_X28},
    {PERF_REG_ARM64_X20, PERF_REG_ARM64_X21},
#else
    {PERF_REG_X86_R14, PERF_REG_X86_R15},
    {PERF_REG_X86_R12, PERF_REG_X86_R13},
#endif
};

struct frame {
    uint64_t address, function;
};

struct frame_walk {
    const struct php *php;
    const struct php_layout *at;
    struct stack_read *read;
    struct remote *memory;
    struct php_names names;
    size_t steps;
};

static struct frame frame_at(const struct frame_walk *walk, uint64_t address)
{
    return (struct frame){address,
                          address ? remote_u64(walk->memory, address + PHP_FRAME_FUNCTION) : 0};
}

static struct frame caller_of(const struct frame_walk *walk, struct frame frame)
{
    return frame_at(walk, remote_u64(walk->memory, frame.address + PHP_FRAME_PREVIOUS));
}

static bool has_flag(const struct frame_walk *walk, struct frame frame, uint32_t flag)
{
    return remote_u32(walk->memory, frame.address + PHP_FRAME_FLAGS) & flag;
}

static bool may_step(struct frame_walk *walk)
{
    return walk->steps++ < MOST_STEPS && !walk->memory->has_failed;
}

static bool has_instruction(const struct frame_walk *walk, struct frame frame, uint64_t instruction)
{
    uint64_t first = remote_u64(walk->memory, frame.function + walk->at->function_instructions);
    uint32_t count =
        remote_u32(walk->memory, frame.function + walk->at->function_instruction_count);
    uint64_t offset = instruction - first;
    return offset % PHP_INSTRUCTION_SIZE == 0 && offset / PHP_INSTRUCTION_SIZE < count;
}

/* The loop stores its instruction in the frame only before one that may call out or fail. */
static uint64_t current_instruction(const struct frame_walk *walk, struct frame frame)
{
    const struct record *sample = walk->read->sample;
    for (size_t i = 0; !walk->read->stack->frames.count && i < COUNT_OF(loop_registers); i++) {
        uint64_t instruction = sample_register(sample, loop_registers[i].instruction);
        if (sample_register(sample, loop_registers[i].frame) == frame.address &&
            has_instruction(walk, frame, instruction))
            return instruction;
    }
    return remote_u64(walk->memory, frame.address + PHP_FRAME_INSTRUCTION);
}

/* 0 in a frame that has yet to start, or that an exception is passing through. */
static uint32_t line_of(const struct frame_walk *walk, struct frame frame, bool has_yielded)
{
    uint64_t instruction =
        current_instruction(walk, frame) - (has_yielded ? PHP_INSTRUCTION_SIZE : 0);
    return has_instruction(walk, frame, instruction)
               ? remote_u32(walk->memory, instruction + PHP_INSTRUCTION_LINE)
               : 0;
}

static bool add_frame(struct frame_walk *walk, struct frame frame, bool has_yielded)
{
    struct interpreted_function *function = php_function_at(&walk->names, frame.function);
    if (!function)
        return false;
    bool has_line = walk->read->wants_lines && function->path.len;
    return interpreted_stack_push(walk->read->stack, function,
                                  has_line ? line_of(walk, frame, has_yielded) : 0);
}

static void reverse_frames_from(struct interpreted_stack *stack, size_t first)
{
    for (size_t last = stack->frames.count; first + 1 < last--; first++) {
        struct interpreted_frame frame = stack->frames.items[first];
        stack->frames.items[first] = stack->frames.items[last];
        stack->frames.items[last] = frame;
    }
}

/*
 * After "yield from" only the innermost generator runs. Its caller is a placeholder inside the
 * outermost, from which the others are linked inwards.
 */
static bool add_delegating_generators(struct frame_walk *walk, struct frame running)
{
    struct frame caller = caller_of(walk, running);
    /* A generator is current for a moment before it is linked to what resumes it. */
    if (!caller.address)
        return !has_flag(walk, running, PHP_IS_GENERATOR);
    if (caller.function)
        return true;
    uint64_t generator = remote_u64(walk->memory, caller.address + PHP_FRAME_THIS);
    if (generator + PHP_GENERATOR_PLACEHOLDER != caller.address)
        return true;
    size_t first = walk->read->stack->frames.count;
    for (; generator; generator = remote_u64(walk->memory, generator + PHP_GENERATOR_DELEGATE)) {
        struct frame frame =
            frame_at(walk, remote_u64(walk->memory, generator + PHP_GENERATOR_FRAME));
        if (!frame.address || frame.address == running.address)
            break;
        if (!may_step(walk) || !add_frame(walk, frame, true))
            return false;
    }
    reverse_frames_from(walk->read->stack, first);
    return true;
}

static uint64_t handler_of(const struct frame_walk *walk, struct frame frame)
{
    return remote_u64(walk->memory, frame.function + walk->at->function_handler);
}

static bool add_internal_frame(struct frame_walk *walk, struct frame frame)
{
    if (!add_frame(walk, frame, false))
        return false;
    if (has_flag(walk, frame, PHP_CALLED_FROM_C))
        interpreted_stack_end_native_run(walk->read->stack, handler_of(walk, frame), false);
    return true;
}

/* `array` is the ELF address of a pointer to pointers. */
static uint64_t item_of(const struct frame_walk *walk, uint64_t array, uint32_t index)
{
    uint64_t items = remote_u64(walk->memory, walk->read->load_bias + array);
    return remote_u64(walk->memory, items + index * sizeof(uint64_t));
}

/*
 * Some internal functions are called with no frame, by an instruction that has their index. If
 * nothing is known to have been called since, that instruction may be long over.
 */
static bool add_frameless_callee(struct frame_walk *walk, struct frame frame)
{
    struct interpreted_stack *stack = walk->read->stack;
    struct remote *memory = walk->memory;
    if (!walk->php->frameless_functions ||
        (stack->frames.count && !array_last(&stack->frames).ends_run))
        return true;
    uint64_t instruction = remote_u64(memory, frame.address + PHP_FRAME_INSTRUCTION);
    if (!has_instruction(walk, frame, instruction))
        return true;
    uint8_t opcode = remote_u8(memory, instruction + PHP_INSTRUCTION_OPCODE);
    if (opcode < PHP_FIRST_FRAMELESS_CALL || opcode > PHP_LAST_FRAMELESS_CALL)
        return true;
    uint32_t index = remote_u32(memory, instruction + PHP_INSTRUCTION_EXTRA);
    struct frame callee = {.function = item_of(walk, walk->php->frameless_functions, index)};
    if (!add_frame(walk, callee, false))
        return false;
    if (stack->frames.count == 1)
        interpreted_stack_mark_guess(stack, item_of(walk, walk->php->frameless_handlers, index));
    return true;
}

/* A generator that yields from an array or an iterator does so with no call of the loop. */
static bool has_own_loop(const struct frame_walk *walk, struct frame frame)
{
    if (!has_flag(walk, frame, PHP_IS_GENERATOR))
        return true;
    uint64_t generator = remote_u64(walk->memory, frame.address + PHP_FRAME_RESULT);
    return !remote_u8(walk->memory, generator + PHP_GENERATOR_SOURCE_TYPE);
}

/* A trampoline stands for __call until that takes its place. */
static bool add_user_frame(struct frame_walk *walk, struct frame frame)
{
    struct remote *memory = walk->memory;
    bool is_trampoline =
        remote_u32(memory, frame.function + PHP_FUNCTION_FLAGS) & PHP_IS_TRAMPOLINE;
    if (!is_trampoline && !(add_frameless_callee(walk, frame) && add_frame(walk, frame, false)))
        return false;
    if (!has_flag(walk, frame, PHP_CALLED_FROM_C))
        return true;
    if (!add_delegating_generators(walk, frame))
        return false;
    /* A caller in C mostly wants the result in a variable of its own. */
    if (has_own_loop(walk, frame))
        interpreted_stack_end_run(walk->read->stack,
                                  remote_u64(memory, frame.address + PHP_FRAME_RESULT));
    return true;
}

/* The frames beyond a fiber's first are those of its resumer, on another native stack. */
static bool walk_frames(struct frame_walk *walk, struct frame frame)
{
    struct remote *memory = walk->memory;
    for (; frame.address; frame = caller_of(walk, frame)) {
        if (!may_step(walk))
            return false;
        if (!frame.function)
            continue;
        if (remote_u8(memory, frame.function + PHP_FUNCTION_TYPE) != PHP_INTERNAL_FUNCTION) {
            if (!add_user_frame(walk, frame))
                return false;
        } else if (remote_u64(memory, frame.function + PHP_FUNCTION_NAME)) {
            if (!add_internal_frame(walk, frame))
                return false;
        } else if (!handler_of(walk, frame)) {
            break;
        }
    }
    return true;
}

/*
 * One thread runs PHP, but a library or an embedding program may have others. The place to jump to
 * after a fatal error is on the stack of that one.
 */
static bool is_running_php(const struct frame_walk *walk, uint64_t globals)
{
    const struct record *sample = walk->read->sample;
    uint64_t place = remote_u64(walk->memory, globals + PHP_GLOBALS_BAILOUT);
    uint64_t sp = sample_stack_pointer(sample);
    return !place ||
           (place >= sp && (sample->tid == sample->pid || place - sp < USUAL_THREAD_STACK));
}

bool php_read_stack(const struct interpreter *interpreter, struct stack_read *read)
{
    const struct php *php = (const struct php *)interpreter;
    struct frame_walk walk = {php, &php->at, read, read->memory, {&php->at, read}};
    uint64_t globals = php_variable_address(&php->globals, read);
    if (!globals)
        return true;
    uint64_t innermost = remote_u64(read->memory, globals + php->at.globals_frame);
    if (!innermost || !is_running_php(&walk, globals))
        return true;
    php_names_begin(&walk.names, globals, php_variable_address(&php->request, read));
    bool makes_sense = walk_frames(&walk, frame_at(&walk, innermost));
    php_names_deinit(&walk.names);
    return makes_sense && (!read->stack->frames.count || array_last(&read->stack->frames).ends_run);
}
