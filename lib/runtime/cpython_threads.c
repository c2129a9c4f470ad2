#include "runtime/cpython_threads.h"

enum {
    MOST_THREADS = 8192,
    MOST_INTERPRETERS = 256,
    /* New states are put at the head of their list, so a quick search ends at this many known ones.
     */
    KNOWN_IN_A_ROW = 4
};

/* The least time between two searches of a whole list, for each thread in it. */
#define PAUSE_FOR_EACH_THREAD_NS (100 * NS_PER_US)

struct thread_search {
    const struct cpython *python;
    const struct cpython_layout *at;
    struct stack_read *read;
    struct remote *memory;
    size_t threads_seen;
};

uint64_t cpython_innermost_frame(const struct cpython *python, struct remote *memory,
                                 uint64_t state)
{
    const struct cpython_layout *at = &python->at;
    uint64_t frame = remote_u64(memory, state + at->thread_frame);
    if (frame && at->cframe_previous)
        return remote_u64(memory, frame + at->cframe_frame);
    /* From 3.15 every thread has a frame at its base, which runs nothing. */
    bool is_base = frame && python->minor >= 15 && !remote_u64(memory, frame + at->frame_previous);
    return is_base ? 0 : frame;
}

/* Early releases of 3.11 keep the parent's id after a fork, and earlier versions have none. */
static int32_t tid_of(const struct thread_search *search, uint64_t state)
{
    const struct cpython_layout *at = search->at;
    int32_t tid = at->thread_tid ? (int32_t)remote_u32(search->memory, state + at->thread_tid) : 0;
    if (search->python->minor >= 12 || tid == search->read->inner_tid)
        return tid;
    return interpreter_tid_of_pthread(search->memory,
                                      remote_u64(search->memory, state + at->thread_pthread));
}

/* For the reader's notes. With a `tid` of 0, the note is of when the next whole search may be. */
static uint64_t key_of(const struct thread_search *search, uint64_t interpreter, int32_t tid)
{
    const uint64_t parts[] = {interpreter, (uint32_t)tid};
    return hash_continue(search->read->stack->process, parts, sizeof parts);
}

/* Returns whether it was known. Until its thread starts, a state may have its creator's id. */
static bool note_state(const struct thread_search *search, uint64_t key, uint64_t state)
{
    uint64_t noted = table_get(search->read->notes, key).number;
    bool had_failed = search->memory->has_failed;
    if (noted != state &&
        (!noted || cpython_innermost_frame(search->python, search->memory, state)))
        table_put(search->read->notes, key, TABLE_NUMBER(state));
    search->memory->has_failed = had_failed;
    return noted == state;
}

/* It notes the state of every thread that it passes, as their turns will come. */
static uint64_t search_list(struct thread_search *search, uint64_t interpreter)
{
    struct table *notes = search->read->notes;
    uint64_t now_ns = search->read->sample->time_ns;
    bool is_quick = now_ns < table_get(notes, key_of(search, interpreter, 0)).number;
    uint64_t state = remote_u64(search->memory, interpreter + search->at->interpreter_threads);
    size_t seen = 0, known = 0;
    for (; state && search->threads_seen++ < MOST_THREADS && !(is_quick && known == KNOWN_IN_A_ROW);
         seen++) {
        int32_t tid = tid_of(search, state);
        known = tid && note_state(search, key_of(search, interpreter, tid), state) ? known + 1 : 0;
        if (tid == search->read->inner_tid &&
            cpython_innermost_frame(search->python, search->memory, state))
            return state;
        state = remote_u64(search->memory, state + search->at->thread_next);
    }
    if (!is_quick && seen)
        table_put(notes, key_of(search, interpreter, 0),
                  TABLE_NUMBER(now_ns + seen * PAUSE_FOR_EACH_THREAD_NS));
    return 0;
}

static uint64_t find_state_in(struct thread_search *search, uint64_t interpreter)
{
    int32_t tid = search->read->inner_tid;
    uint64_t state = table_get(search->read->notes, key_of(search, interpreter, tid)).number;
    bool had_failed = search->memory->has_failed;
    if (state && tid_of(search, state) == tid &&
        cpython_innermost_frame(search->python, search->memory, state))
        return state;
    /* That one may have been freed. */
    search->memory->has_failed = had_failed;
    return search_list(search, interpreter);
}

/* Interpreters are listed newest first, and as a rule a newer one is entered from an older. */
size_t cpython_find_states(const struct cpython *python, struct stack_read *read,
                           uint64_t states[CPYTHON_MOST_STATES])
{
    struct thread_search search = {python, &python->at, read, read->memory};
    uint64_t runtime = read->load_bias + python->runtime;
    uint64_t interpreter = remote_u64(read->memory, runtime + python->at.runtime_interpreters);
    size_t count = 0;
    for (size_t seen = 0; interpreter && seen < MOST_INTERPRETERS && count < CPYTHON_MOST_STATES;
         seen++) {
        states[count] = find_state_in(&search, interpreter);
        count += states[count] != 0;
        interpreter = remote_u64(read->memory, interpreter + python->at.interpreter_next);
    }
    return count;
}
