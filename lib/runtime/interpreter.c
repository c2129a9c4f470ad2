#include "runtime/interpreter.h"

#include "symbol/symtab.h"

/* Some fifty times what it takes to look at one. */
#define SEARCH_PAUSE_FOR_EACH_THREAD_NS (200 * NS_PER_US)
/* For this long a thread may be new, and about to get its state. */
#define STARTING_NS (200 * NS_PER_MS)

enum {
    LARGEST_TID = 1 << 22
};

/* Where glibc and musl keep a thread's id, from its pthread_t. */
#if defined(__aarch64__)
static const unsigned tid_offsets[] = {208, 32};
#else
static const unsigned tid_offsets[] = {720, 48};
#endif

bool function_is_one_of(const char *function, const char *const *functions)
{
    for (; *functions; functions++) {
        struct str start = str_from(*functions);
        if (str_drop(&start, STR("*")) ? str_starts(str_from(function), start)
                                       : symbol_is_part_of(function, *functions))
            return true;
    }
    return false;
}

int32_t interpreter_tid_of_pthread(struct remote *memory, uint64_t pthread)
{
    for (size_t i = 0; pthread && i < COUNT_OF(tid_offsets); i++) {
        int32_t tid;
        if (remote_try(memory, pthread + tid_offsets[i], &tid, sizeof tid) && tid > 0 &&
            tid <= LARGEST_TID)
            return tid;
    }
    return 0;
}

void stack_read_postpone_search(struct stack_read *read, size_t threads)
{
    uint64_t now_ns = read->sample->time_ns;
    if (now_ns > read->memo->first_seen_ns + STARTING_NS)
        read->memo->search_after_ns = now_ns + threads * SEARCH_PAUSE_FOR_EACH_THREAD_NS;
}
