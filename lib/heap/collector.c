#include "heap/collector.h"

#include "live/urgency.h"
#include "process/kernel_clock.h"
#include "process/proc.h"
#include "process/process_memory.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

/* When it is full the slots fill too, and the library counts what it drops. */
#define QUEUE_SIZE (64 * MIB)
#define WAKE_FOR_EACH (512 * KIB)
#define BETWEEN_PASSES_NS (20 * NS_PER_MS)
/* A virtual machine's memory says what its frames are, but only until it collects or exits. */
#define BETWEEN_PASSES_FOR_VM_NS (4 * NS_PER_MS)
#define BETWEEN_SWEEPS_NS NS_PER_S
/* Of a stack whose end is unknown, until walks have shown that there is more. */
#define FIRST_REACH (64 * KIB)

struct collector {
    struct collector_options options;
    struct heap_header *header;
    uint64_t clock_offset_ns; /* of our time namespace, which the processes share */
    pthread_t thread;
    atomic_bool is_stopping;
    _Atomic uint64_t spoilt;

    pthread_mutex_t lock; /* over the rest */
    struct stack_reader *stack_reader;
    uint64_t passed_at_ns; /* all that was sent before this has been queued */
    ARRAY(struct message *) queue;
    size_t taken; /* from the start of `queue` */
    size_t queued_size, size_since_wake;
};

static enum held_read read_stack(struct collector *collector, struct message *message)
{
    const struct record *record = &message->record;
    size_t size = MIN(message->stack_depth, LONGEST_HELD_READ);
    if (message->stack_depth == HEAP_DEPTH_UNKNOWN)
        size = MAX(held_reads_measure(collector->options.held_reads, record), FIRST_REACH);
    if (collector->queued_size + size > QUEUE_SIZE)
        return HELD_TOO_COSTLY;
    struct buffer *stack = &message->held_stack;
    errno = 0;
    stack->len =
        process_memory_read(record->tid, message->registers.sp, buffer_reserve(stack, size), size);
    if (stack->len)
        return HELD_READ;
    return errno == EPERM || errno == ENOSYS ? HELD_FORBIDDEN : HELD_LATE;
}

static bool has_interpreter(const struct collector *collector, int32_t pid)
{
    struct interpreted_processes *processes = collector->options.interpreters.processes;
    struct interpreted_process process;
    /* In this order, so that a mapping that is previewed meanwhile has the last word. */
    *heap_native_pid(collector->header, pid) = pid;
    if (!processes || !interpreted_processes_find(processes, pid, &process))
        return false;
    object_release(process.object);
    *heap_native_pid(collector->header, pid) = 0;
    return true;
}

/* Says what each reading comes to if the thread does not wait for it. */
static void expect_no_readings(struct collector *collector, struct message *message)
{
    struct record_sample *sample = &message->record.sample;
    if (collector->options.held_reads)
        sample->held = sample->stack.len < message->stack_depth ? HELD_LATE : HELD_NOT_TRIED;
    sample->interpreted =
        has_interpreter(collector, message->record.pid) ? HELD_LATE : HELD_NOT_TRIED;
}

/* Reads what the sample lacks, and frees the slot. That fails if the thread has stopped waiting. */
static bool read_and_release(struct collector *collector, struct message *message,
                             _Atomic uint32_t *state, uint32_t waiting)
{
    struct record_sample *sample = &message->record.sample;
    const struct record_sample unread = *sample;
    if (sample->held == HELD_LATE)
        sample->held = read_stack(collector, message);
    if (sample->interpreted == HELD_LATE)
        sample->interpreted =
            stack_reader_read(collector->stack_reader, &message->record, &message->frames);
    sample->held_stack = buffer_str(&message->held_stack);
    if (sample->interpreted == HELD_READ)
        sample->interpreted_frames = buffer_str(&message->frames);
    if (atomic_compare_exchange_strong(state, &waiting, HEAP_SLOT_FREE))
        return true;
    *sample = unread;
    return false;
}

/* A process may be under libfaketime, or in a time namespace of its own. */
static uint64_t likely_time_ns(const struct collector *collector, uint64_t said_ns,
                               uint64_t pass_ns)
{
    uint64_t time_ns = said_ns - collector->clock_offset_ns;
    bool is_future = time_ns > pass_ns && time_ns > kernel_clock_now_ns();
    return is_future ? pass_ns : MAX(time_ns, collector->passed_at_ns);
}

static void collect_slot(struct collector *collector, size_t index, uint32_t found,
                         uint64_t pass_ns)
{
    _Atomic uint32_t *state = &collector->header->states[index];
    const union heap_settings *settings = &collector->options.handover->settings;
    uint64_t time_ns =
        likely_time_ns(collector, heap_slot(collector->header, settings, index)->time_ns, pass_ns);
    /* The next pass may find earlier ones. */
    if (time_ns > pass_ns)
        return;
    struct message *message =
        message_read(collector->header, settings, index, collector->options.event);
    bool is_sample = message && message->kind == HEAP_SAMPLE;
    bool is_waiting = (found & HEAP_SLOT_KIND) == HEAP_SLOT_WAITING;
    if (message)
        message->record.time_ns = time_ns;
    if (is_sample)
        expect_no_readings(collector, message);
    if (!is_sample || !is_waiting || !read_and_release(collector, message, state, found))
        *state = HEAP_SLOT_FREE;
    if (is_waiting)
        syscall(SYS_futex, state, FUTEX_WAKE, INT32_MAX);
    if (!message) {
        collector->spoilt++;
        return;
    }
    array_push(&collector->queue, message);
    collector->queued_size += message_size(message);
    collector->size_since_wake += message_size(message);
}

static int by_time(const void *left, const void *right)
{
    return THREE_WAY((*(struct message *const *)left)->record.time_ns,
                     (*(struct message *const *)right)->record.time_ns);
}

static void make_pass(struct collector *collector)
{
    uint64_t pass_ns = kernel_clock_now_ns();
    size_t first = collector->queue.count;
    collector->header->is_stalled = false;
    for (size_t i = 0; i < collector->options.handover->settings.slot_count; i++) {
        uint32_t state = collector->header->states[i];
        if (state != HEAP_SLOT_FREE && (state & HEAP_SLOT_KIND) != HEAP_SLOT_WRITING)
            collect_slot(collector, i, state, pass_ns);
    }
    if (collector->queue.count > first + 1)
        qsort(collector->queue.items + first, collector->queue.count - first,
              array_item_size(&collector->queue), by_time);
    collector->passed_at_ns = pass_ns;
}

static void free_slots_of_dead_threads(struct collector *collector)
{
    for (size_t i = 0; i < collector->options.handover->settings.slot_count; i++) {
        uint32_t state = collector->header->states[i];
        int32_t tid = (int32_t)(state & ~HEAP_SLOT_KIND);
        if ((state & HEAP_SLOT_KIND) == HEAP_SLOT_WRITING && !(tid && proc_exists(tid)) &&
            atomic_compare_exchange_strong(&collector->header->states[i], &state, HEAP_SLOT_FREE))
            collector->spoilt++;
    }
}

static bool has_met_vm(const struct collector *collector)
{
    const struct interpreted_processes *processes = collector->options.interpreters.processes;
    return processes && interpreted_processes_met_vm_ns(processes);
}

static void collect(struct collector *collector)
{
    pthread_mutex_lock(&collector->lock);
    if (collector->queued_size < QUEUE_SIZE)
        make_pass(collector);
    bool wakes = collector->size_since_wake >= (has_met_vm(collector) ? 1 : WAKE_FOR_EACH);
    if (wakes)
        collector->size_since_wake = 0;
    pthread_mutex_unlock(&collector->lock);
    if (wakes)
        eventfd_write(collector->options.wake_fd, 1);
}

static void *run_collector(void *context)
{
    struct collector *collector = context;
    pthread_setname_np(pthread_self(), "heap collector");
    urgency_raise();
    for (uint64_t sweep_ns = 0; !collector->is_stopping;) {
        uint32_t bell = collector->header->bell;
        collect(collector);
        if (clock_now_ns() >= sweep_ns) {
            free_slots_of_dead_threads(collector);
            if (collector->options.held_reads)
                held_reads_sweep(collector->options.held_reads, kernel_clock_now_ns());
            sweep_ns = clock_now_ns() + BETWEEN_SWEEPS_NS;
        }
        struct timespec rest = {.tv_nsec = has_met_vm(collector) ? BETWEEN_PASSES_FOR_VM_NS
                                                                 : BETWEEN_PASSES_NS};
        if (!collector->is_stopping)
            syscall(SYS_futex, &collector->header->bell, FUTEX_WAIT, bell, &rest);
    }
    return NULL;
}

static void destroy_stopped(struct collector *collector)
{
    for (size_t i = collector->taken; i < collector->queue.count; i++)
        message_destroy(collector->queue.items[i]);
    array_deinit(&collector->queue);
    stack_reader_destroy(collector->stack_reader);
    pthread_mutex_destroy(&collector->lock);
    free(collector);
}

struct collector *collector_start(const struct collector_options *options, struct error *error)
{
    struct collector *collector = memory_new(struct collector);
    collector->options = *options;
    collector->header = options->handover->header;
    collector->clock_offset_ns = kernel_clock_offset_ns();
    collector->passed_at_ns = kernel_clock_now_ns();
    collector->stack_reader = stack_reader_create(&options->interpreters);
    pthread_mutex_init(&collector->lock, NULL);
    int errnum = pthread_create(&collector->thread, NULL, run_collector, collector);
    if (!errnum)
        return collector;
    error_set(error, errnum, "cannot start a thread");
    destroy_stopped(collector);
    return NULL;
}

void collector_destroy(struct collector *collector)
{
    if (!collector)
        return;
    collector->is_stopping = true;
    collector->header->bell++;
    syscall(SYS_futex, &collector->header->bell, FUTEX_WAKE, INT32_MAX);
    pthread_join(collector->thread, NULL);
    destroy_stopped(collector);
}

static struct message *take_first(struct collector *collector, uint64_t until_ns)
{
    struct message **queue = collector->queue.items;
    if (collector->taken == collector->queue.count ||
        queue[collector->taken]->record.time_ns > until_ns)
        return NULL;
    struct message *message = queue[collector->taken++];
    collector->queued_size -= message_size(message);
    if (2 * collector->taken >= collector->queue.count) {
        collector->queue.count -= collector->taken;
        memmove(queue, queue + collector->taken,
                collector->queue.count * array_item_size(&collector->queue));
        collector->taken = 0;
    }
    return message;
}

struct message *collector_take(struct collector *collector, uint64_t until_ns)
{
    pthread_mutex_lock(&collector->lock);
    struct message *message = take_first(collector, until_ns);
    if (!message && collector->passed_at_ns < until_ns) {
        make_pass(collector);
        message = take_first(collector, until_ns);
    }
    pthread_mutex_unlock(&collector->lock);
    return message;
}

uint64_t collector_count_spoilt(const struct collector *collector)
{
    return collector->spoilt;
}
