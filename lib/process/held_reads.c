#include "process/held_reads.h"

#include "process/live_registers.h"
#include "process/proc.h"
#include "process/process_memory.h"
#include "process/stack_ranges.h"

#include <errno.h>
#include <pthread.h>
#include <sys/param.h>

/*
 * Each copy that is too short earns some time, and reads go on while there is enough of that. So a
 * stray one starts nothing, and one sample in 500 is enough to keep them going.
 */
#define CREDIT_FOR_EACH_NS (500 * NS_PER_MS)
#define LEAST_CREDIT_NS NS_PER_S
#define MOST_CREDIT_NS (20 * NS_PER_S)
/* For a stack that only its mapping says is too deep. A walk may yet show that it is not. */
#define GUESS_NS (200 * NS_PER_MS)
/* Beyond the last stack pointer of a walk, for what the outermost frame keeps there. */
#define OUTERMOST_FRAME_SIZE KIB
/* If a walk runs out after this long, the mappings may have changed. */
#define RANGES_TRUSTED_NS NS_PER_S

/* In a heap nothing marks the end of a stack, so the reach follows what the walks have needed. */
enum {
    REACH_GROWTH = 32, /* by this factor when a walk runs out */
    REACH_MARGIN = 4,  /* to this many times what a walk took */
    REACH_DECAY = 1024 /* less one part in this many, for each walk that took less */
};

struct known_process {
    uint64_t seen_at_ns, ranges_read_at_ns;
    stack_ranges ranges;
    size_t heap_reach;
    bool is_forbidden;
    uint64_t foreign_until_ns; /* after that, its number may have gone to one of the target's */
};

struct held_reads {
    pthread_mutex_t lock;
    struct table processes;
    uint64_t credit_until_ns, guessed_until_ns, swept_at_ns;
};

struct held_reads *held_reads_create(void)
{
    struct held_reads *reads = memory_new(struct held_reads);
    pthread_mutex_init(&reads->lock, NULL);
    return reads;
}

static void destroy_process(struct known_process *process)
{
    array_deinit(&process->ranges);
    free(process);
}

static void forget_processes(struct held_reads *reads, uint64_t seen_before_ns)
{
    struct table kept = {0};
    table_each (slot, &reads->processes) {
        struct known_process *process = slot->value.pointer;
        if (process->seen_at_ns >= seen_before_ns)
            table_add(&kept, slot->key, slot->value);
        else
            destroy_process(process);
    }
    table_deinit(&reads->processes);
    reads->processes = kept;
}

void held_reads_destroy(struct held_reads *reads)
{
    if (!reads)
        return;
    forget_processes(reads, UINT64_MAX);
    pthread_mutex_destroy(&reads->lock);
    free(reads);
}

/* The process is valid until unlock(). */
static struct known_process *lock_process(struct held_reads *reads, const struct record *sample)
{
    pthread_mutex_lock(&reads->lock);
    struct known_process *process = table_get(&reads->processes, (uint32_t)sample->pid).pointer;
    if (!process)
        table_add(&reads->processes, (uint32_t)sample->pid,
                  TABLE_POINTER(process = memory_new(struct known_process)));
    process->seen_at_ns = MAX(process->seen_at_ns, sample->time_ns);
    return process;
}

static void unlock(struct held_reads *reads)
{
    pthread_mutex_unlock(&reads->lock);
}

/* With the lock let go meanwhile, as a large process's mappings take milliseconds to list. */
static struct known_process *read_ranges(struct held_reads *reads, const struct record *sample)
{
    SCOPED_BUFFER(maps);
    stack_ranges ranges = {0};
    unlock(reads);
    bool was_read = proc_read(sample->tid, "maps", &maps);
    bool is_forbidden = !was_read && errno == EACCES;
    if (was_read)
        stack_ranges_parse(&ranges, buffer_str(&maps));
    struct known_process *process = lock_process(reads, sample);
    process->is_forbidden |= is_forbidden;
    array_each (range, &ranges) {
        const struct stack_range *old = stack_ranges_find(&process->ranges, range->end - 1);
        range->needed_end = old && old->end == range->end ? old->needed_end : 0;
    }
    array_deinit(&process->ranges);
    process->ranges = ranges;
    process->ranges_read_at_ns = sample->time_ns;
    return process;
}

static void keep_wanted(struct held_reads *reads, const struct known_process *process,
                        uint64_t time_ns)
{
    if (!process->is_forbidden)
        reads->credit_until_ns = MIN(MAX(reads->credit_until_ns, time_ns) + CREDIT_FOR_EACH_NS,
                                     time_ns + MOST_CREDIT_NS);
}

enum held_read held_reads_note_ran_out(struct held_reads *reads, const struct record *sample)
{
    uint64_t sp = sample_stack_pointer(sample);
    size_t had = record_whole_stack_size(sample);
    size_t asked = MAX(had, sample->event->attr.sample_stack_user);
    struct known_process *process = lock_process(reads, sample);
    if (sample->time_ns > process->ranges_read_at_ns + RANGES_TRUSTED_NS)
        process = read_ranges(reads, sample);
    struct stack_range *range = stack_ranges_find(&process->ranges, sp);
    bool has_more = range ? range->end - sp > had : had > asked / 2;
    if (has_more && range && !range->is_one_stack)
        process->heap_reach =
            MAX(process->heap_reach, MIN(REACH_GROWTH * asked, LONGEST_HELD_READ));
    if (has_more && range && range->needed_end && range->needed_end <= sp + had)
        range->needed_end = range->end;
    if (has_more)
        keep_wanted(reads, process, sample->time_ns);
    enum held_read cause = process->is_forbidden ? HELD_FORBIDDEN : sample->sample.held;
    unlock(reads);
    return has_more ? cause : HELD_NEVER;
}

void held_reads_note_foreign(struct held_reads *reads, const struct record *sample)
{
    lock_process(reads, sample)->foreign_until_ns = sample->time_ns + RANGES_TRUSTED_NS;
    unlock(reads);
}

void held_reads_note_ended(struct held_reads *reads, int32_t pid)
{
    pthread_mutex_lock(&reads->lock);
    struct known_process *process = table_get(&reads->processes, (uint32_t)pid).pointer;
    if (process) {
        table_remove(&reads->processes, (uint32_t)pid);
        destroy_process(process);
    }
    pthread_mutex_unlock(&reads->lock);
}

void held_reads_note_used(struct held_reads *reads, const struct record *sample, size_t used)
{
    struct known_process *process = lock_process(reads, sample);
    uint64_t sp = sample_stack_pointer(sample);
    struct stack_range *range = stack_ranges_find(&process->ranges, sp);
    if (range && range->is_one_stack)
        range->needed_end =
            MIN(MAX(range->needed_end, sp + used + OUTERMOST_FRAME_SIZE), range->end);
    else if (range)
        process->heap_reach = MAX(process->heap_reach - process->heap_reach / REACH_DECAY,
                                  MIN(REACH_MARGIN * used, LONGEST_HELD_READ));
    if (used > sample->sample.stack.len)
        keep_wanted(reads, process, sample->time_ns);
    unlock(reads);
}

void held_reads_sweep(struct held_reads *reads, uint64_t time_ns)
{
    pthread_mutex_lock(&reads->lock);
    if (time_ns > reads->swept_at_ns + MOST_CREDIT_NS) {
        forget_processes(reads, reads->swept_at_ns);
        reads->swept_at_ns = time_ns;
    }
    unlock(reads);
}

bool held_reads_are_wanted(struct held_reads *reads, uint64_t time_ns)
{
    held_reads_sweep(reads, time_ns);
    pthread_mutex_lock(&reads->lock);
    bool are_wanted =
        time_ns + LEAST_CREDIT_NS < reads->credit_until_ns || time_ns < reads->guessed_until_ns;
    unlock(reads);
    return are_wanted;
}

static size_t measure(struct held_reads *reads, const struct record *sample, bool *is_in_heap)
{
    uint64_t sp = sample_stack_pointer(sample);
    *is_in_heap = false;
    if (!sp || sample->pid <= 0)
        return 0;
    struct known_process *process = lock_process(reads, sample);
    bool is_left_alone = process->is_forbidden || sample->time_ns < process->foreign_until_ns;
    if (!is_left_alone && !stack_ranges_find(&process->ranges, sp))
        process = read_ranges(reads, sample);
    const struct stack_range *range =
        is_left_alone ? NULL : stack_ranges_find(&process->ranges, sp);
    size_t size = 0;
    if (range && range->is_one_stack) {
        uint64_t end = range->needed_end ? range->needed_end : range->end;
        size = end > sp ? MIN(end - sp, LONGEST_HELD_READ) : 0;
        if (size > sample->event->attr.sample_stack_user)
            reads->guessed_until_ns = MAX(reads->guessed_until_ns, sample->time_ns + GUESS_NS);
    } else if (range) {
        *is_in_heap = true;
        size = MIN(process->heap_reach, range->end - sp);
    }
    unlock(reads);
    return size > sample->sample.stack.len ? size : 0;
}

bool held_reads_judge(struct held_reads *reads, const struct record *sample)
{
    bool is_in_heap;
    measure(reads, sample, &is_in_heap);
    return !is_in_heap;
}

size_t held_reads_measure(struct held_reads *reads, const struct record *sample)
{
    bool is_in_heap;
    return measure(reads, sample, &is_in_heap);
}

/* A system call may have gone on to fill a buffer near the top, and that moves no frame. */
static bool agrees_with_copy(const struct record *sample, struct str stack)
{
    struct str copy = sample->sample.stack;
    size_t from = record_cpu_mode(sample) == PERF_RECORD_MISC_USER ? 0 : copy.len / 2;
    return stack.len >= copy.len &&
           str_equal(str_skip(str_head(stack, copy.len), from), str_skip(copy, from));
}

enum held_read held_reads_take(struct held_reads *reads, const struct record *sample, size_t size,
                               struct buffer *stack)
{
    uint64_t sp = sample_stack_pointer(sample);
    stack->len = 0;
    errno = 0;
    stack->len = process_memory_read(sample->tid, sp, buffer_reserve(stack, size), size);
    bool is_forbidden = !stack->len && (errno == EPERM || errno == ENOSYS);
    if (stack->len < size) {
        struct known_process *process = lock_process(reads, sample);
        struct stack_range *range = stack_ranges_find(&process->ranges, sp);
        process->is_forbidden |= is_forbidden;
        /* The stack ends there, so its range is from before an exec. */
        if (range && range->is_one_stack && stack->len)
            *range = (struct stack_range){range->start, sp + stack->len, true};
        unlock(reads);
    }
    if (is_forbidden)
        return HELD_FORBIDDEN;
    return stack->len && agrees_with_copy(sample, buffer_str(stack)) ? HELD_READ : HELD_LATE;
}
