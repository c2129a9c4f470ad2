#include "runtime/ruby_context.h"

#include "process/live_registers.h"

/* Native code may have large buffers between the leaf and the VM's first frame. */
#define SEARCHED_STACK (256 * KIB)
/* The heap is between these, on both CPUs. */
#define LOWEST_POINTER (4 * MIB)
#define HIGHEST_POINTER (UINT64_C(1) << 48)
/* As in RUBY_THREAD_VM_STACK_SIZE. The default is an eighth of a million. */
#define MOST_STACK_WORDS (UINT64_C(1) << 32)

enum {
    WORD = sizeof(uint64_t),
    MOST_CANDIDATES = 512,
    /* For the pause after a search that failed: so many cost as much as to look at a thread. */
    CANDIDATES_AS_THREAD = 4
};

/* 0 where there is no memory. */
static uint64_t try_word(const struct ruby_read *in, uint64_t address)
{
    uint64_t word;
    remote_try(in->memory, address, &word, sizeof word);
    return word;
}

/* A context that has ended has no stack of frames any more. */
static bool is_context_on(const struct ruby_read *in, uint64_t context, uint64_t sp)
{
    uint64_t stack = try_word(in, context + RUBY_CONTEXT_STACK);
    if (!stack)
        return false;
    uint64_t words = try_word(in, context + RUBY_CONTEXT_STACK_WORDS);
    uint64_t used = stack + words * WORD - try_word(in, context + RUBY_CONTEXT_FRAME);
    if (words > MOST_STACK_WORDS || !used || used > words * WORD || used % in->at->frame_size)
        return false;
    uint64_t machine_stack = try_word(in, context + in->at->context_machine_stack);
    return sp < machine_stack &&
           machine_stack - sp <= try_word(in, context + in->at->context_machine_stack_size);
}

static uint64_t search_stack(const struct ruby_read *in, uint64_t sp)
{
    size_t candidates = 0;
    uint64_t word;
    for (uint64_t offset = 0; offset < SEARCHED_STACK && candidates < MOST_CANDIDATES &&
                              remote_try(in->memory, sp + offset, &word, sizeof word);
         offset += WORD) {
        if (word % WORD || word < LOWEST_POINTER || word >= HIGHEST_POINTER ||
            word - sp < SEARCHED_STACK)
            continue;
        if (is_context_on(in, word, sp))
            return word;
        candidates++;
    }
    stack_read_postpone_search(in->read, candidates / CANDIDATES_AS_THREAD);
    return 0;
}

uint64_t ruby_find_context(struct ruby_read *in)
{
    struct thread_memo *memo = in->read->memo;
    uint64_t sp = sample_stack_pointer(in->read->sample);
    uint64_t context = memo->state ? try_word(in, memo->state + in->at->thread_context) : 0;
    if (!context || !is_context_on(in, context, sp))
        context = in->read->sample->time_ns < memo->search_after_ns ? 0 : search_stack(in, sp);
    if (context)
        in->thread = memo->state = remote_u64(in->memory, context + RUBY_CONTEXT_THREAD);
    return context;
}
