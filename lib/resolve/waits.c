#include "resolve/waits.h"

#include "resolve/owed_time.h"

#include <sys/param.h>

/* Time is not owed for much longer than this, so that it is shown near where it was spent. */
#define LONGEST_DEBT_NS NS_PER_S
#define BETWEEN_SETTLEMENTS_NS (250 * NS_PER_MS)
/* Taking a sample makes a wait some microseconds longer, so shorter ones all count as this long. */
#define BRIEFEST_SAMPLED_NS (17 * NS_PER_US)

/*
 * Threads that take turns on a CPU may share one timer, so the running time between two samples of
 * one of them varies. But where the kernel is not sampled, a sample stands only for its period.
 */
enum {
    MOST_PERIODS_IN_SAMPLE = 16,
    MOST_PERIODS_OWED = 16,
    PERIODS_KEPT = 4
};

enum thread_state {
    THREAD_FORKED, /* it has not run yet, so it may not be one that is measured */
    THREAD_RUNNING,
    THREAD_BLOCKED,
    THREAD_PREEMPTED,
};

struct timed_thread {
    int32_t pid, tid, cpu;
    enum thread_state state;
    bool is_presumed;    /* the state is from /proc or follows a gap, so a record may correct it */
    bool awaits_switch;  /* a sample began the wait, and the record of the switch is yet to come */
    uint64_t began_ns;   /* the state */
    uint64_t counted_ns; /* the time before this is passed on or owed */
    struct kept_chain sampled, read;
    struct time_span read_in;
    struct owed_time owed;
    uint64_t lost_ns;
};

static struct timed_thread *find_thread(const struct waits *waits, int32_t tid)
{
    return table_get(&waits->by_thread, (uint32_t)tid).pointer;
}

static void destroy_thread(struct timed_thread *thread)
{
    kept_chain_deinit(&thread->sampled);
    kept_chain_deinit(&thread->read);
    owed_time_deinit(&thread->owed);
    free(thread);
}

static void enter(struct timed_thread *thread, enum thread_state state, uint64_t time_ns)
{
    thread->state = state;
    thread->began_ns = thread->counted_ns = time_ns;
    thread->is_presumed = thread->awaits_switch = false;
    kept_chain_clear(&thread->sampled);
    if (thread->read_in.start_ns < time_ns)
        kept_chain_clear(&thread->read);
}

/* A new one is in that state from now. NULL for an idle CPU, and for a thread's last moments. */
static struct timed_thread *thread_of(struct waits *waits, const struct record *record,
                                      enum thread_state state)
{
    struct timed_thread *thread = find_thread(waits, record->tid);
    if (!thread) {
        const struct thread *task = tasks_find_thread(waits->tasks, record->tid);
        if (!waits->is_enabled || record->tid <= 0 ||
            (task && task->has_exited && record->type != PERF_RECORD_FORK &&
             record->type != PERF_RECORD_COMM))
            return NULL;
        thread = memory_new(struct timed_thread);
        *thread = (struct timed_thread){record->pid, record->tid};
        enter(thread, state, record->time_ns);
        table_add(&waits->by_thread, (uint32_t)record->tid, TABLE_POINTER(thread));
    }
    thread->cpu = record->cpu;
    return thread;
}

static bool is_waiting(const struct timed_thread *thread)
{
    return thread->state == THREAD_BLOCKED || thread->state == THREAD_PREEMPTED;
}

static uint64_t take_elapsed(struct timed_thread *thread, uint64_t time_ns)
{
    uint64_t from_ns = thread->counted_ns;
    thread->counted_ns = MAX(time_ns, from_ns);
    return thread->counted_ns - from_ns;
}

/* Losses. */

/* Nothing says where the time since it was last counted went. */
static void count_lost(const struct waits *waits, struct timed_thread *thread, uint64_t time_ns)
{
    uint64_t elapsed_ns = take_elapsed(thread, time_ns);
    thread->lost_ns += waits->clock ? elapsed_ns : 0;
}

/*
 * A thread may have switched any number of times in a gap. Only a wait that had already lasted as
 * long as the gap is trusted to have gone on.
 */
static bool is_in_doubt(const struct waits *waits, const struct timed_thread *thread)
{
    if (thread->state == THREAD_FORKED)
        return waits->starts_at_exec;
    uint64_t gap_ns = waits->gap.end_ns - waits->gap.start_ns;
    return thread->state == THREAD_RUNNING || thread->began_ns + gap_ns > waits->gap.start_ns;
}

/* The thread is then presumed blocked, so that it is read if no record says otherwise. */
static void skip_gap(const struct waits *waits, struct timed_thread *thread, uint64_t time_ns)
{
    if (!waits->gap.end_ns || time_ns <= waits->gap.start_ns || !is_in_doubt(waits, thread))
        return;
    count_lost(waits, thread, MIN(time_ns, waits->gap.end_ns));
    enter(thread, THREAD_BLOCKED, thread->counted_ns);
    thread->is_presumed = true;
}

/* Word of a gap comes ahead of the records that lead up to it. */
static void follow_gaps(struct waits *waits, const struct record *record)
{
    struct time_span *gap = &waits->gap;
    if (record->type == RECORD_SWITCHES_LOST) {
        gap->start_ns = gap->end_ns ? gap->start_ns : record->lost_span.start_ns;
        gap->end_ns = record->lost_span.end_ns;
    } else if (gap->end_ns && record->time_ns >= gap->end_ns) {
        table_each (slot, &waits->by_thread)
            skip_gap(waits, slot->value.pointer, record->time_ns);
        gap->end_ns = 0;
    }
}

/* Passing time on. Each sample has the time up to which its thread has been counted. */

static bool emit(struct waits *waits, const struct timed_thread *thread, const struct chain *chain,
                 uint64_t weight_ns, bool was_woken, struct error *error)
{
    const struct location *leaf = chain->locations.count ? chain->locations.items : NULL;
    struct record sample = {.type = PERF_RECORD_SAMPLE,
                            .misc = leaf && leaf->in_kernel ? PERF_RECORD_MISC_KERNEL
                                                            : PERF_RECORD_MISC_USER,
                            .event = waits->event,
                            .pid = thread->pid,
                            .tid = thread->tid,
                            .cpu = thread->cpu,
                            .time_ns = thread->counted_ns,
                            .sample = {.ip = leaf ? leaf->address : 0, .period = weight_ns}};
    if (chain->is_unsampled)
        sample.sample.ip = ADDRESS_UNSAMPLED;
    waits->totals.counted_ns += weight_ns;
    return !weight_ns || waits->emit(waits->context, &sample, chain, was_woken, error);
}

static bool emit_unsampled(struct waits *waits, const struct timed_thread *thread,
                           enum unsampled_cause cause, uint64_t weight_ns, struct error *error)
{
    struct chain none = {.has_callers = waits->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN,
                         .is_unsampled = true};
    waits->totals.unsampled_ns[cause] += weight_ns;
    return emit(waits, thread, &none, weight_ns, false, error);
}

static void count_running(struct waits *waits, struct timed_thread *thread, uint64_t time_ns)
{
    uint64_t elapsed_ns = take_elapsed(thread, time_ns);
    waits->totals.running_ns += elapsed_ns;
    thread->owed.running_ns += waits->clock ? elapsed_ns : 0;
}

static struct kept_chain *chain_of_wait(struct timed_thread *thread, uint64_t time_ns)
{
    if (thread->read.is_set && thread->read_in.start_ns >= thread->began_ns &&
        thread->read_in.end_ns <= time_ns)
        return &thread->read;
    return thread->sampled.is_set ? &thread->sampled : NULL;
}

static bool count_wait(struct waits *waits, struct timed_thread *thread, uint64_t time_ns,
                       bool is_over, struct error *error)
{
    uint64_t elapsed_ns = take_elapsed(thread, time_ns);
    uint64_t length_ns = thread->counted_ns - thread->began_ns;
    struct kept_chain *kept = chain_of_wait(thread, time_ns);
    bool is_preempted = thread->state != THREAD_BLOCKED, has_samples = !waits->event->unsupported;
    if (is_preempted && !waits->clock)
        return true;
    if (is_preempted && (!has_samples || thread->state == THREAD_FORKED)) {
        thread->owed.preempted_ns += elapsed_ns;
        return true;
    }
    if (has_samples)
        length_ns = MAX(length_ns, BRIEFEST_SAMPLED_NS);
    struct wait_class *class = owed_time_class(&thread->owed, length_ns, is_preempted);
    if (!kept) {
        wait_class_owe(class, elapsed_ns, time_ns);
        return true;
    }
    uint64_t paid_ns = wait_class_pay(class, length_ns, !thread->sampled.is_set);
    waits->totals.shared_ns += paid_ns;
    class->owed_since_ns = time_ns;
    if (!emit(waits, thread, &kept->chain, elapsed_ns + paid_ns, is_over && !is_preempted, error))
        return false;
    if (is_over)
        kept_chain_swap(&class->last, kept);
    return true;
}

static bool settle_class(struct waits *waits, struct timed_thread *thread, struct wait_class *class,
                         struct error *error)
{
    uint64_t owed_ns = class->owed_ns;
    class->owed_ns = 0;
    if (!class->last.is_set && class->is_preempted) {
        thread->owed.preempted_ns += owed_ns;
        return true;
    }
    if (!class->last.is_set)
        return emit_unsampled(waits, thread, UNSAMPLED_WAIT, owed_ns, error);
    waits->totals.shared_ns += owed_ns;
    return emit(waits, thread, &class->last.chain, owed_ns, false, error);
}

static uint64_t take_overdue_running(const struct waits *waits, struct owed_time *owed, bool all)
{
    uint64_t period_ns = waits->clock ? event_clock_period_ns(waits->clock) : 0;
    if (all)
        return owed_time_pay_running(owed, UINT64_MAX);
    return owed->running_ns > MOST_PERIODS_OWED * period_ns
               ? owed_time_pay_running(owed, owed->running_ns - PERIODS_KEPT * period_ns)
               : 0;
}

/* Passes on what has been owed since before `due_ns`, or with UINT64_MAX all that is. */
static bool settle(struct waits *waits, struct timed_thread *thread, uint64_t time_ns,
                   uint64_t due_ns, struct error *error)
{
    /* Samples leave in time order, though the wait in progress is not counted yet. */
    uint64_t counted_ns = thread->counted_ns, lost_ns = thread->lost_ns;
    thread->counted_ns = MAX(time_ns, counted_ns);
    thread->lost_ns = 0;
    bool ok = emit_unsampled(waits, thread, UNSAMPLED_LOSS, lost_ns, error);
    array_each (class, &thread->owed.classes)
        ok = ok && (class->owed_since_ns >= due_ns || settle_class(waits, thread, class, error));
    uint64_t running_ns = take_overdue_running(waits, &thread->owed, due_ns == UINT64_MAX);
    ok = ok && emit_unsampled(waits, thread, UNSAMPLED_RUN, running_ns, error);
    thread->counted_ns = counted_ns;
    return ok;
}

static bool pass_on_all(struct waits *waits, struct timed_thread *thread, uint64_t time_ns,
                        struct error *error)
{
    skip_gap(waits, thread, time_ns);
    if (thread->state == THREAD_RUNNING)
        count_running(waits, thread, time_ns);
    return (!is_waiting(thread) || count_wait(waits, thread, time_ns, false, error)) &&
           settle(waits, thread, time_ns, UINT64_MAX, error);
}

/* Following the states. */

/* Takes a record that only a running thread makes. */
static void note_running(struct waits *waits, struct timed_thread *thread, uint64_t time_ns)
{
    if (thread->state != THREAD_RUNNING) {
        if (!thread->is_presumed)
            count_lost(waits, thread, time_ns);
        enter(thread, THREAD_RUNNING, thread->counted_ns);
    }
    count_running(waits, thread, time_ns);
}

static void switch_out(struct waits *waits, struct timed_thread *thread,
                       const struct record *record)
{
    waits->totals.switches++;
    if (!thread->awaits_switch) {
        note_running(waits, thread, record->time_ns);
        enter(thread, THREAD_BLOCKED, record->time_ns);
    }
    thread->awaits_switch = false;
    if (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
        thread->state = THREAD_PREEMPTED;
}

static bool switch_in(struct waits *waits, struct timed_thread *thread, uint64_t time_ns,
                      struct error *error)
{
    bool ok = true;
    if (thread->state == THREAD_RUNNING)
        count_lost(waits, thread, time_ns);
    else
        ok = count_wait(waits, thread, time_ns, true, error);
    enter(thread, THREAD_RUNNING, time_ns);
    return ok;
}

static bool end_thread(struct waits *waits, int32_t tid, uint64_t time_ns, struct error *error)
{
    struct timed_thread *thread = find_thread(waits, tid);
    if (!thread)
        return true;
    skip_gap(waits, thread, time_ns);
    /* It ran to exit, unless this is the first that is known of it since a loss. */
    if (is_waiting(thread))
        note_running(waits, thread, time_ns);
    bool ok = pass_on_all(waits, thread, time_ns, error);
    table_remove(&waits->by_thread, (uint32_t)tid);
    destroy_thread(thread);
    return ok;
}

static bool take_fork(struct waits *waits, const struct record *record, struct error *error)
{
    /* /proc may have shown it already. Any other of that id has exited unseen. */
    struct timed_thread *thread = find_thread(waits, record->tid);
    if (thread && thread->is_presumed)
        enter(thread, THREAD_FORKED, record->time_ns);
    else if (!end_thread(waits, record->tid, record->time_ns, error))
        return false;
    thread_of(waits, record, THREAD_FORKED);
    return true;
}

/* The chains that are kept are of the old image. A thread that execs takes the id of the first. */
static bool take_exec(struct waits *waits, const struct record *record, struct error *error)
{
    const struct process *process = tasks_find_process(waits->tasks, record->pid);
    bool ok = true;
    for (const struct thread *task = process ? process->threads : NULL; task;
         task = task->next_sibling)
        ok = ok &&
             (task->tid == record->tid || end_thread(waits, task->tid, record->time_ns, error));
    struct timed_thread *thread = waits->starts_at_exec ? thread_of(waits, record, THREAD_RUNNING)
                                                        : find_thread(waits, record->tid);
    if (!ok || !thread)
        return ok;
    ok = settle(waits, thread, record->time_ns, record->time_ns + 1, error);
    owed_time_deinit(&thread->owed);
    kept_chain_clear(&thread->read);
    return ok;
}

static bool settle_overdue(struct waits *waits, uint64_t time_ns, struct error *error)
{
    if (time_ns < waits->settled_ns + BETWEEN_SETTLEMENTS_NS || time_ns < LONGEST_DEBT_NS)
        return true;
    waits->settled_ns = time_ns;
    table_each (slot, &waits->by_thread) {
        struct timed_thread *thread = slot->value.pointer;
        skip_gap(waits, thread, time_ns);
        if (thread->state == THREAD_RUNNING)
            count_running(waits, thread, time_ns);
        if (!settle(waits, thread, time_ns, time_ns - LONGEST_DEBT_NS, error))
            return false;
    }
    return true;
}

bool waits_split(struct waits *waits, uint64_t time_ns, struct error *error)
{
    table_each (slot, &waits->by_thread)
        if (!pass_on_all(waits, slot->value.pointer, time_ns, error))
            return false;
    return true;
}

void waits_deinit(struct waits *waits)
{
    table_each (slot, &waits->by_thread)
        destroy_thread(slot->value.pointer);
    table_deinit(&waits->by_thread);
}

static bool stop(struct waits *waits, uint64_t time_ns, struct error *error)
{
    bool ok = waits_split(waits, time_ns, error);
    waits_deinit(waits);
    waits->is_enabled = false;
    return ok;
}

static bool take_switch(struct waits *waits, const struct record *record, struct error *error)
{
    bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    struct timed_thread *thread = thread_of(waits, record, THREAD_RUNNING);
    if (thread && is_out)
        switch_out(waits, thread, record);
    return !thread || is_out || switch_in(waits, thread, record->time_ns, error);
}

static void take_found(struct waits *waits, const struct record *record)
{
    bool is_ready = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    struct timed_thread *thread =
        thread_of(waits, record, is_ready ? THREAD_PREEMPTED : THREAD_BLOCKED);
    if (thread)
        thread->is_presumed = true;
}

bool waits_update(struct waits *waits, const struct record *record, struct error *error)
{
    follow_gaps(waits, record);
    if (record_is_switch(record->type))
        return take_switch(waits, record, error);
    switch (record->type) {
    case RECORD_ENABLED:
        waits->is_enabled = true;
        waits->enabled_ns = record->time_ns;
        return true;
    case RECORD_THREAD_FOUND:
        take_found(waits, record);
        return true;
    case RECORD_STOPPED:
        return stop(waits, record->time_ns, error);
    case RECORD_TICK:
        return settle_overdue(waits, record->time_ns, error);
    case PERF_RECORD_FORK:
        return take_fork(waits, record, error);
    case PERF_RECORD_EXIT:
        return end_thread(waits, record->tid, record->time_ns, error);
    case PERF_RECORD_COMM:
        return !(record->misc & PERF_RECORD_MISC_COMM_EXEC) || take_exec(waits, record, error);
    default:
        return true;
    }
}

bool waits_weigh_running(struct waits *waits, const struct record *sample, uint64_t *weight_ns,
                         struct error *error)
{
    struct timed_thread *thread = thread_of(waits, sample, THREAD_RUNNING);
    *weight_ns = 0;
    if (!thread)
        return true;
    uint64_t periods = waits->clock->attr.exclude_kernel ? 1 : MOST_PERIODS_IN_SAMPLE;
    note_running(waits, thread, sample->time_ns);
    uint64_t preempted_ns = thread->owed.preempted_ns;
    *weight_ns =
        owed_time_pay_running(&thread->owed, periods * event_clock_period_ns(waits->clock));
    waits->totals.shared_ns += preempted_ns - thread->owed.preempted_ns;
    waits->totals.counted_ns += *weight_ns;
    return emit_unsampled(waits, thread, UNSAMPLED_RUN,
                          take_overdue_running(waits, &thread->owed, false), error);
}

void waits_begin(struct waits *waits, const struct record *sample, const struct chain *chain)
{
    struct timed_thread *thread = thread_of(waits, sample, THREAD_RUNNING);
    if (!thread)
        return;
    note_running(waits, thread, sample->time_ns);
    enter(thread, THREAD_BLOCKED, sample->time_ns);
    thread->is_presumed = sample->time_ns == waits->enabled_ns;
    thread->awaits_switch = !thread->is_presumed;
    kept_chain_set(&thread->sampled, chain);
}

void waits_add_reading(struct waits *waits, int32_t tid, const struct chain *chain,
                       struct time_span span)
{
    struct timed_thread *thread = find_thread(waits, tid);
    if (!thread)
        return;
    const struct chain *fuller =
        chain_kernel_depth(chain) ? NULL : owed_time_find_fuller(&thread->owed, chain);
    kept_chain_set(&thread->read, fuller ? fuller : chain);
    thread->read_in = span;
}

bool waits_is_in_wait_of(const struct waits *waits, const struct record *sample)
{
    const struct timed_thread *thread = find_thread(waits, sample->tid);
    return thread && thread->began_ns == sample->time_ns &&
           (thread->state == THREAD_BLOCKED || (waits->clock && is_waiting(thread)));
}

void waits_list_unread(const struct waits *waits, uint64_t time_ns, uint64_t least_ns,
                       unread_threads *threads)
{
    threads->count = 0;
    table_each (slot, &waits->by_thread) {
        const struct timed_thread *thread = slot->value.pointer;
        bool is_blocked = thread->state == THREAD_BLOCKED;
        if (thread->read.is_set || (is_blocked && thread->sampled.is_set))
            continue;
        uint64_t waited_ns =
            is_blocked && time_ns > thread->began_ns ? time_ns - thread->began_ns : 0;
        uint64_t need_ns = waited_ns + owed_time_blocked_ns(&thread->owed);
        if (need_ns && waited_ns >= least_ns)
            array_push(threads, (struct unread_thread){need_ns, thread->pid, thread->tid});
    }
}
