#include "calls/branches.h"

#include "calls/open_calls.h"
#include "samples/frame_line.h"

#define NAME_UNTRACED "[not traced]"
enum {
    SHORTEST_CALL = 2, /* in bytes */
    LONGEST_CALL = 8,
    SYSCALL_SIZE = 2,
    FURTHEST_SEARCH = 1000, /* in open calls */
};

/* "call     4011f2 main+0x12 (/app) =>     401136 knead+0x0 (/app)" */
bool traced_branch_from_sample(struct traced_branch *branch, const struct sample *sample)
{
    struct str rest = str_trim_right(sample->trace);
    if (!str_drop(&rest, STR("=>")))
        return false;
    unsigned flags = branch_take_flags(&rest);
    *branch = (struct traced_branch){sample->branch, .sample = sample};
    if (flags)
        branch->facts.flags = flags;
    if (sample->depth)
        branch->to = *sample_host_frame(sample);
    if (!frame_line_parse(rest, &branch->from))
        branch->from = (struct frame){0};
    return branch->facts.flags;
}

static uint32_t function_at(struct pairing *pairing, const struct frame *place)
{
    return pairing_function(
        pairing,
        (struct function){place->symbol.len ? place->symbol : STR(NAME_UNKNOWN), place->object});
}

/* A compiler moves a function's rare paths, such as a catch, to "NAME.cold" or "NAME [clone
 * .cold]". */
static uint32_t whole_function_at(struct pairing *pairing, const struct frame *place)
{
    struct frame whole = *place;
    const char *suffix = str_find(place->symbol, STR(".cold"));
    if (suffix) {
        whole.symbol = str_between(place->symbol.ptr, suffix);
        str_drop(&whole.symbol, STR(" [clone "));
    }
    return function_at(pairing, &whole);
}

static bool is_function_start(const struct frame *place)
{
    return place->has_offset && !place->offset;
}

static bool is_thunk(const struct frame *place)
{
    return str_starts(place->symbol, STR("__x86_indirect_thunk")) ||
           str_starts(place->symbol, STR("__x86_return_thunk")) ||
           str_starts(place->symbol, STR("__llvm_retpoline_"));
}

static bool is_within_function(const struct traced_branch *branch)
{
    const struct frame *from = &branch->from, *to = &branch->to;
    return from->has_offset && to->has_offset &&
           from->address - from->offset == to->address - to->offset;
}

static bool unwinds(struct str name)
{
    return str_find(name, STR("longjmp")) || str_starts(name, STR("_Unwind_")) ||
           str_starts(name, STR("__cxa_throw")) || str_starts(name, STR("__cxa_rethrow"));
}

/* Depths count from 1, and 0 is none. */
static struct call *call_at(const struct traced_thread *thread, size_t depth)
{
    return &thread->open.items[depth - 1];
}

static bool is_in_reach(const struct traced_thread *thread, size_t depth)
{
    return depth && thread->open.count - depth < FURTHEST_SEARCH &&
           call_at(thread, depth)->match == MATCH_BRANCH;
}

/* The depth of the innermost call that was not entered by a jump. */
static size_t depth_before_jumps(const struct traced_thread *thread)
{
    size_t depth = thread->open.count;
    while (is_in_reach(thread, depth) && call_at(thread, depth)->trace.entry == ENTERED_BY_JUMP)
        depth--;
    return is_in_reach(thread, depth) ? depth : 0;
}

static struct call_trace entered(const struct traced_thread *thread, enum traced_entry entry)
{
    return (struct call_trace){.entry = entry, .branches_before = thread->trace.branches};
}

static void enter(struct pairing *pairing, struct traced_thread *thread, const struct frame *place,
                  struct call_trace trace, const struct sample *sample)
{
    trace.running = whole_function_at(pairing, place);
    open_calls_push(pairing, thread,
                    (struct call){.function = function_at(pairing, place),
                                  .match = MATCH_BRANCH,
                                  .flaws = trace.entry == ENTERED_UNSEEN ? CALL_NO_ENTRY : 0,
                                  .trace = trace},
                    sample);
}

/* An exception or a longjmp shows as a caller that runs again, with no return. */
static void note_running(struct pairing *pairing, struct traced_thread *thread, uint32_t function)
{
    size_t depth = thread->open.count;
    if (!depth || call_at(thread, depth)->trace.running == function)
        return;
    for (bool has_unwinder = false; is_in_reach(thread, depth); depth--) {
        const struct call *call = call_at(thread, depth);
        if (has_unwinder && call->trace.running == function) {
            open_calls_close_to(pairing, thread, depth, CALL_NO_EXIT);
            return;
        }
        has_unwinder |= unwinds(pairing->functions.items[call->function].name);
    }
    array_last(&thread->open).trace.running = function;
}

static void take_jump(struct pairing *pairing, struct traced_thread *thread,
                      const struct traced_branch *branch)
{
    if (is_within_function(branch) || is_thunk(&branch->to))
        return;
    /* Functions that jump to each other in a loop go no deeper. */
    uint32_t function = function_at(pairing, &branch->to);
    bool is_start = is_function_start(&branch->to);
    size_t outermost = depth_before_jumps(thread) + is_start;
    for (size_t depth = thread->open.count; depth >= outermost && is_in_reach(thread, depth);
         depth--) {
        if (call_at(thread, depth)->function == function) {
            open_calls_close_to(pairing, thread, depth - is_start, 0);
            break;
        }
    }
    uint32_t whole = whole_function_at(pairing, &branch->to);
    if (!is_start || whole != function)
        note_running(pairing, thread, whole);
    if (is_start)
        enter(pairing, thread, &branch->to, entered(thread, ENTERED_BY_JUMP), branch->sample);
}

/* A retpoline calls a place within itself, puts its target on the stack, and returns there. */
static bool is_call_in_thunk(const struct traced_branch *branch)
{
    return is_thunk(&branch->from) || (is_within_function(branch) && branch->to.offset);
}

static void take_call(struct pairing *pairing, struct traced_thread *thread,
                      const struct traced_branch *branch, uint32_t caller)
{
    struct thread_trace *trace = &thread->trace;
    bool leaves_trace = branch->facts.flags & BRANCH_TRACE_END;
    struct call_trace call = entered(thread, leaves_trace ? ENTERED_UNTRACED : ENTERED_BY_CALL);
    call.site = branch->from.address;
    call.caller = caller;
    if (!is_thunk(&branch->to) && !is_call_in_thunk(branch)) {
        trace->is_in_thunk = trace->has_held_call = false;
        open_calls_pass_time(pairing, thread, branch->sample->time_ns);
        enter(pairing, thread, &branch->to, call, branch->sample);
        return;
    }
    /* Of two calls in a row, the first is the one that the program meant. */
    trace->has_held_call = trace->is_in_thunk;
    if (!trace->is_in_thunk)
        trace->held_call = call;
    trace->is_in_thunk = true;
}

/* The depth of the call that returns to that address. Text does not say how long a call is. */
static size_t find_call_before(const struct traced_thread *thread, uint64_t address)
{
    for (size_t depth = thread->open.count; is_in_reach(thread, depth); depth--) {
        const struct call_trace *call = &call_at(thread, depth)->trace;
        uint64_t distance = address - call->site;
        if (call->entry == ENTERED_BY_CALL && distance >= SHORTEST_CALL && distance <= LONGEST_CALL)
            return depth;
    }
    return 0;
}

static void return_from(struct pairing *pairing, struct traced_thread *thread, size_t depth)
{
    if (depth != depth_before_jumps(thread))
        open_calls_close_to(pairing, thread, depth, CALL_NO_EXIT);
    open_calls_close_to(pairing, thread, depth - 1, 0);
}

/* It goes back to no call that is open. */
static void take_stray_return(struct pairing *pairing, struct traced_thread *thread,
                              const struct traced_branch *branch)
{
    size_t depth = depth_before_jumps(thread);
    struct call_trace top = depth ? call_at(thread, depth)->trace : entered(thread, ENTERED_UNSEEN);
    if (top.entry == ENTERED_BY_SIGNAL) {
        thread->trace.left_at = top.site;
        thread->trace.is_leaving_handler = true;
    }
    bool is_to_caller =
        top.entry == ENTERED_BY_CALL && top.caller == whole_function_at(pairing, &branch->to);
    if (top.entry == ENTERED_BY_SIGNAL || is_to_caller) {
        return_from(pairing, thread, depth);
        return;
    }
    if (!depth) {
        enter(pairing, thread, &branch->from, top, branch->sample);
        depth = thread->open.count;
    }
    /* If the call was seen, the thread has changed stacks, as swapcontext does. */
    if (top.entry == ENTERED_UNSEEN)
        return_from(pairing, thread, depth);
    if (!(branch->facts.flags & BRANCH_TRACE_END))
        enter(pairing, thread, &branch->to, entered(thread, ENTERED_UNSEEN), branch->sample);
}

static void take_return(struct pairing *pairing, struct traced_thread *thread,
                        const struct traced_branch *branch)
{
    struct thread_trace *trace = &thread->trace;
    bool was_in_thunk = trace->is_in_thunk, has_held_call = trace->has_held_call;
    trace->is_in_thunk = trace->has_held_call = false;
    if (has_held_call) {
        enter(pairing, thread, &branch->to, trace->held_call, branch->sample);
        return;
    }
    open_calls_pass_time(pairing, thread, branch->sample->time_ns);
    size_t depth = find_call_before(thread, branch->to.address);
    bool is_jump =
        was_in_thunk && !str_starts(branch->from.symbol, STR("__x86_return_thunk")) &&
        (is_function_start(&branch->to) || is_within_function(branch) || is_thunk(&branch->from));
    if (depth)
        return_from(pairing, thread, depth);
    else if (is_jump)
        take_jump(pairing, thread, branch);
    else
        take_stray_return(pairing, thread, branch);
}

/* A system call is part of the function that makes it. An interrupt stands apart. */
static void take_trace_end(struct pairing *pairing, struct traced_thread *thread,
                           const struct traced_branch *branch)
{
    struct thread_trace *trace = &thread->trace;
    const struct frame untraced = {.symbol = STR(NAME_UNTRACED)};
    if (!(branch->facts.flags & BRANCH_CALL) && !trace->is_in_thunk && thread->open.count)
        enter(pairing, thread, &untraced, entered(thread, ENTERED_UNTRACED), branch->sample);
    if (trace->is_leaving_handler) {
        trace->is_leaving_handler = !(branch->facts.flags & BRANCH_SYSCALL);
        return;
    }
    if (branch->to.address)
        return;
    trace->left_at = branch->from.address;
    trace->left_in_exec =
        branch->facts.flags & BRANCH_SYSCALL && str_find(branch->from.symbol, STR("execve"));
}

static void take_trace_begin(struct pairing *pairing, struct traced_thread *thread,
                             const struct traced_branch *branch)
{
    struct thread_trace *trace = &thread->trace;
    const struct frame *to = &branch->to;
    if (thread->open.count && array_last(&thread->open).trace.entry == ENTERED_UNTRACED)
        open_calls_close_to(pairing, thread, thread->open.count - 1, 0);
    struct call_trace handler = entered(thread, ENTERED_BY_SIGNAL);
    handler.site = trace->left_at;
    bool goes_on = !trace->left_at || to->address - trace->left_at <= SYSCALL_SIZE;
    if (trace->is_leaving_handler)
        return;
    trace->left_at = 0;
    if (goes_on)
        return;
    trace->is_in_thunk = trace->has_held_call = false;
    if (is_function_start(to) && !trace->left_in_exec && !str_equal(to->symbol, STR("_start")))
        enter(pairing, thread, to, handler, branch->sample);
    else
        open_calls_close_to(pairing, thread, 0, CALL_NO_EXIT);
}

/*
 * The function that the trace finds the thread in; the branch in hand is its first. In perf's own
 * text, the calls that were seen are the roots.
 */
static void enter_outermost(struct pairing *pairing, struct traced_thread *thread,
                            const struct frame *place, const struct sample *sample)
{
    struct call_trace call = entered(thread, ENTERED_UNSEEN);
    call.branches_before--;
    if (!thread->open.count && pairing->info->producer)
        enter(pairing, thread, place, call, sample);
}

void branches_take(struct pairing *pairing, struct traced_thread *thread,
                   const struct traced_branch *branch)
{
    unsigned flags = branch->facts.flags;
    bool is_in_thunk = thread->trace.is_in_thunk;
    thread->trace.branches += branch->facts.left_out + 1;
    if (!is_in_thunk)
        open_calls_pass_time(pairing, thread, branch->sample->time_ns);
    if (flags & BRANCH_TRACE_BEGIN) {
        take_trace_begin(pairing, thread, branch);
        enter_outermost(pairing, thread, &branch->to, branch->sample);
        return;
    }
    uint32_t function = whole_function_at(pairing, &branch->from);
    enter_outermost(pairing, thread, &branch->from, branch->sample);
    if (!is_thunk(&branch->from) && !thread->trace.is_leaving_handler)
        note_running(pairing, thread, function);

    if (flags & BRANCH_RETURN) {
        take_return(pairing, thread, branch);
    } else if (flags & BRANCH_CALL && branch->to.address) {
        take_call(pairing, thread, branch, function);
    } else if (flags & BRANCH_TRACE_END) {
        take_trace_end(pairing, thread, branch);
    } else {
        /* The call within the function only found its address. */
        thread->trace.is_in_thunk = thread->trace.has_held_call = false;
        take_jump(pairing, thread, branch);
    }
}
