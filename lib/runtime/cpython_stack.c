#include "runtime/cpython_stack.h"

#include "runtime/cpython_code.h"
#include "runtime/cpython_lines.h"

enum {
    MOST_THREADS = 8192,
    NEWEST_THREADS = 4, /* are looked at even while a search is postponed */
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
    size_t steps;
};

static uint64_t innermost_frame(const struct frame_walk *walk, uint64_t thread)
{
    uint64_t pointer = remote_u64(walk->memory, thread + walk->at->thread_frame);
    return pointer && walk->at->cframe_previous
               ? remote_u64(walk->memory, pointer + walk->at->cframe_frame)
               : pointer;
}

/* From 3.15 every thread has a frame at its base, which runs nothing. */
static bool is_running_code(const struct frame_walk *walk, uint64_t thread)
{
    uint64_t frame = innermost_frame(walk, thread);
    return frame &&
           (walk->python->minor < 15 || remote_u64(walk->memory, frame + walk->at->frame_previous));
}

/* Early releases of 3.11 keep the parent's id after a fork, and earlier versions have none. */
static bool is_sampled_thread(const struct frame_walk *walk, uint64_t thread)
{
    const struct cpython_layout *at = walk->at;
    if (at->thread_tid &&
        remote_u64(walk->memory, thread + at->thread_tid) == (uint32_t)walk->read->inner_tid)
        return true;
    return walk->python->minor < 12 &&
           stack_read_is_of_pthread(walk->read,
                                    remote_u64(walk->memory, thread + at->thread_pthread));
}

/* A thread has a state in each subinterpreter that it has entered. The newest come first. */
static uint64_t search_threads(const struct frame_walk *walk)
{
    const struct cpython_layout *at = walk->at;
    struct remote *memory = walk->memory;
    uint64_t runtime = walk->read->load_bias + walk->python->runtime;
    bool is_postponed = walk->read->sample->time_ns < walk->read->memo->search_after_ns;
    size_t seen = 0, most = is_postponed ? NEWEST_THREADS : MOST_THREADS;
    for (uint64_t interpreter = remote_u64(memory, runtime + at->runtime_interpreters);
         interpreter && seen++ < most;
         interpreter = remote_u64(memory, interpreter + at->interpreter_next)) {
        for (uint64_t thread = remote_u64(memory, interpreter + at->interpreter_threads);
             thread && seen++ < most; thread = remote_u64(memory, thread + at->thread_next)) {
            if (!is_sampled_thread(walk, thread))
                continue;
            walk->read->memo->state = thread;
            if (is_running_code(walk, thread))
                return thread;
        }
    }
    if (!is_postponed)
        stack_read_postpone_search(walk->read, seen);
    return 0;
}

/* 0 if it runs no Python code. */
static uint64_t find_thread(const struct frame_walk *walk)
{
    const struct thread_memo *memo = walk->read->memo;
    if (memo->state && is_sampled_thread(walk, memo->state) && is_running_code(walk, memo->state))
        return memo->state;
    /* That state may have been freed. */
    walk->memory->has_failed = false;
    return search_threads(walk);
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

static bool add_frame(const struct frame_walk *walk, uint64_t frame)
{
    uint64_t code =
        remote_u64(walk->memory, frame + walk->at->frame_code) & ~(uint64_t)REFERENCE_TAGS;
    struct interpreted_function *function =
        cpython_function_of(walk->python, walk->read, frame, code);
    if (!function || !function->name.len)
        return function;
    uint32_t line = 0;
    if (walk->read->wants_lines) {
        int64_t offset = offset_of_instruction(walk, frame, code);
        line = offset < 0 ? function->first_line
                          : cpython_line_at(walk->python->minor, function->line_table,
                                            function->first_line, (uint64_t)offset);
    }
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
    uint64_t thread = find_thread(&walk);
    if (!thread)
        return true;
    if (python->minor < 11)
        return walk_frame_objects(&walk, thread);
    return (python->minor == 11 ? walk_cframes : walk_to_entry_frames)(&walk, thread);
}
