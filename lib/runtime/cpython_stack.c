#include "runtime/cpython_stack.h"

#include "runtime/cpython_code.h"
#include "runtime/cpython_lines.h"
#include "runtime/cpython_threads.h"

/* Of line tables, in one walk. It takes a millisecond; the frames after that have no line. */
#define MOST_SEARCHED_FOR_LINES MIB
enum {
    /* Entry frames and the like are passed over, so these bound a walk that goes in a circle. */
    MOST_STEPS = 2 * DEEPEST_INTERPRETED,
    FIRST_OWNER_OF_ENTRY_FRAMES = 3,
    REFERENCE_TAGS = 3,
    INSTRUCTION_SIZE = 2,
    WORD = sizeof(uint64_t)
};

struct frame_walk {
    const struct cpython *python;
    const struct cpython_layout *at;
    struct stack_read *read;
    struct remote *memory;
    size_t steps, searched_bytes;
};

static uint64_t innermost_frame(const struct frame_walk *walk, uint64_t thread)
{
    return cpython_innermost_frame(walk->python, walk->memory, thread);
}

static uint64_t start_of_bytecode(const struct frame_walk *walk, uint64_t frame, uint64_t code)
{
    const struct cpython_layout *at = walk->at;
    uint32_t copy = at->code_copies ? remote_u32(walk->memory, frame + at->frame_copy_index) : 0;
    if (!copy)
        return code + at->code_instructions;
    uint64_t size_and_copies = remote_u64(walk->memory, code + at->code_copies);
    return remote_u64(walk->memory, size_and_copies + WORD * (1 + (uint64_t)copy));
}

/* In bytes; negative in a frame that has yet to start. */
static int64_t offset_of_instruction(const struct frame_walk *walk, uint64_t frame, uint64_t code)
{
    uint64_t field = frame + walk->at->frame_instruction;
    if (walk->python->minor >= 11)
        return (int64_t)(remote_u64(walk->memory, field) - start_of_bytecode(walk, frame, code));
    int64_t last = (int32_t)remote_u32(walk->memory, field);
    return walk->python->minor == 10 ? last * INSTRUCTION_SIZE : last;
}

static uint32_t find_line(struct frame_walk *walk, struct interpreted_function *function,
                          int64_t offset)
{
    if (offset < 0)
        return function->first_line;
    if (function->last_line && function->last_offset == (uint64_t)offset)
        return function->last_line;
    if (walk->searched_bytes > MOST_SEARCHED_FOR_LINES)
        return 0;
    walk->searched_bytes += function->line_table.len;
    function->last_offset = (uint64_t)offset;
    function->last_line = cpython_line_at(walk->python->minor, function->line_table,
                                          function->first_line, (uint64_t)offset);
    return function->last_line;
}

static bool add_frame(struct frame_walk *walk, uint64_t frame)
{
    uint64_t code =
        remote_u64(walk->memory, frame + walk->at->frame_code) & ~(uint64_t)REFERENCE_TAGS;
    struct interpreted_function *function =
        cpython_function_of(walk->python, walk->read, frame, code);
    if (!function || !function->name.len)
        return function;
    uint32_t line = walk->read->wants_lines
                        ? find_line(walk, function, offset_of_instruction(walk, frame, code))
                        : 0;
    return interpreted_stack_push(walk->read->stack, function, line);
}

static uint64_t caller_of(const struct frame_walk *walk, uint64_t frame)
{
    return remote_u64(walk->memory, frame + walk->at->frame_previous);
}

static bool may_step(struct frame_walk *walk)
{
    return walk->steps++ < MOST_STEPS && !walk->memory->has_failed;
}

/* Up to 3.10. */
static bool walk_frame_objects(struct frame_walk *walk, uint64_t thread)
{
    for (uint64_t frame = innermost_frame(walk, thread); frame; frame = caller_of(walk, frame)) {
        if (!may_step(walk) || !add_frame(walk, frame))
            return false;
        interpreted_stack_end_run(walk->read->stack, 0);
    }
    return true;
}

/* 3.11. A run goes from its cframe's frame to that of the cframe before. */
static bool walk_cframes(struct frame_walk *walk, uint64_t thread)
{
    const struct cpython_layout *at = walk->at;
    uint64_t cframe = remote_u64(walk->memory, thread + at->thread_frame);
    uint64_t frame = innermost_frame(walk, thread);
    while (frame && may_step(walk)) {
        uint64_t outer = remote_u64(walk->memory, cframe + at->cframe_previous);
        uint64_t end = remote_u64(walk->memory, outer + at->cframe_frame);
        for (; frame != end; frame = caller_of(walk, frame))
            if (!may_step(walk) || !add_frame(walk, frame))
                return false;
        interpreted_stack_end_run(walk->read->stack, cframe);
        cframe = outer;
    }
    return !frame;
}

/* From 3.12. A generator that is just yielding has no caller, and so no entry frame. */
static bool walk_to_entry_frames(struct frame_walk *walk, uint64_t thread)
{
    bool is_entry = true;
    for (uint64_t frame = innermost_frame(walk, thread); frame; frame = caller_of(walk, frame)) {
        is_entry =
            remote_u8(walk->memory, frame + walk->at->frame_owner) >= FIRST_OWNER_OF_ENTRY_FRAMES;
        if (!may_step(walk) || (!is_entry && !add_frame(walk, frame)))
            return false;
        if (is_entry)
            interpreted_stack_end_run(walk->read->stack, frame);
    }
    return is_entry;
}

bool cpython_read_stack(const struct interpreter *interpreter, struct stack_read *read)
{
    const struct cpython *python = (const struct cpython *)interpreter;
    struct frame_walk walk = {python, &python->at, read, read->memory};
    uint64_t states[CPYTHON_MOST_STATES];
    size_t count = cpython_find_states(python, read, states);
    bool (*walk_frames)(struct frame_walk *, uint64_t) = python->minor < 11 ? walk_frame_objects
                                                         : python->minor == 11
                                                             ? walk_cframes
                                                             : walk_to_entry_frames;
    for (size_t i = 0; i < count; i++)
        if (!walk_frames(&walk, states[i]))
            return false;
    return true;
}
