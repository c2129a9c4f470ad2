#include "live/pinned_readers.h"

#include "base/clock.h"
#include "base/system.h"
#include "live/hold.h"
#include "live/readings.h"
#include "process/cache_term.h"
#include "process/kernel_clock.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

/* A reader may work for this long in a burst, and then for one part in so many of the time. */
#define LONGEST_BURST_NS (20 * NS_PER_MS)
enum {
    SHARE_OF_CPU = 4
};
/* The samples are fetched whenever their readings have grown by this much. */
#define DRAIN_FOR_EACH (4 * MIB)
/* A read can block for as long as the memory takes to come from swap. */
#define LONGEST_WAIT_FOR_READ_NS (50 * NS_PER_MS)
#define POLL_FOR_READ_NS (50 * NS_PER_US)
/* In one glance. Each may cost a reading of its process's mappings, while the rings fill. */
enum {
    MOST_JUDGED = 4
};

/* One of a CPU's rings: that of the samples of running, or that of waits. */
struct sample_source {
    struct ring_peek glance;
    struct ring_peek peek; /* the reader's */
    struct readings *readings;
};

struct pinned_reader {
    struct pinned_readers *readers;
    int cpu;
    pthread_t thread;
    bool thread_is_running;
    struct sample_source sources[2]; /* by whether they are of waits */

    /* Its own thread writes these, and the one that joins reads them. */
    atomic_bool is_reading;
    atomic_bool is_shut_out;                   /* of its CPU, by a cpuset */
    _Atomic uint64_t on_since_ns, on_until_ns; /* the latest time that samples woke it */

    /* Its own thread's. */
    struct hold hold;
    struct stack_reader *stack_reader;
    struct read_bytes
        bytes; /* used again, as a fault on a fresh page takes longer than its copying */
    struct cache_term term_of_stack;
    uint64_t paid_until_ns; /* the time at which its work so far is within its share */
    uint64_t cpu_time_ns, rested_until_ns;
};

struct pinned_readers {
    struct pinned_readers_options options;
    struct table by_cpu;
    atomic_size_t memory; /* that readings take */
    ARRAY(struct reading *) joined;
    atomic_bool are_on, mutes_waits, is_stopping;
    _Atomic uint64_t switching_ns; /* how long a reader last took to switch its wakes */
    atomic_bool want_stacks;       /* otherwise they are on only for interpreters */
    pid_t own_pid;
};

#define each_source(source, reader)                                                                \
    for (struct sample_source *source = (reader)->sources;                                         \
         source <= (reader)->sources + ((reader)->readers->options.wait_rings != NULL); source++)

static struct readings *readings_for(const struct pinned_reader *reader,
                                     const struct record *sample)
{
    return reader->sources[sample->event->starts_wait].readings;
}

/*
 * An event with a fixed period may fire so often that the waking alone would be a burden. With the
 * whole system in view, a reader's own going to sleep would wake it again.
 */
static bool can_have_reads(const struct pinned_readers_options *options, const struct event *event)
{
    if (!(event->attr.sample_type & PERF_SAMPLE_STACK_USER) || event->unsupported)
        return false;
    if (event_is_scheduling(event))
        return event->starts_wait && target_is_tasks(options->target);
    return event->attr.freq || event_is_clock(event);
}

static bool is_readable_sample(const struct pinned_readers *readers, const struct record *record)
{
    return record->type == PERF_RECORD_SAMPLE && record->pid != readers->own_pid &&
           can_have_reads(&readers->options, record->event);
}

static bool has_full_copy(const struct record *sample)
{
    return sample->sample.stack.len == sample->event->attr.sample_stack_user;
}

static enum held_read read_stack(struct pinned_reader *reader, const struct record *sample)
{
    struct pinned_readers *readers = reader->readers;
    bool may_need_it = readers->options.reads && (readers->want_stacks || has_full_copy(sample));
    size_t size = may_need_it ? held_reads_measure(readers->options.reads, sample) : 0;
    if (!size)
        return HELD_NOT_TRIED;
    if (!readings_have_room(readings_for(reader, sample), size))
        return HELD_TOO_COSTLY;
    return held_reads_take(readers->options.reads, sample, size, &reader->bytes.stack);
}

static enum held_read read_frames(struct pinned_reader *reader, const struct record *sample)
{
    struct buffer *frames = &reader->bytes.frames;
    enum held_read outcome = stack_reader_read(reader->stack_reader, sample, frames);
    return frames->len && !readings_have_room(readings_for(reader, sample), frames->len)
               ? HELD_TOO_COSTLY
               : outcome;
}

/*
 * Frames that are read late still tell what the thread runs, unless it has gone on
 * to wait: then they would be those of its waiting.
 */
static void judge_hold(struct pinned_reader *reader, struct record *record, bool began_in_time)
{
    struct record_sample *sample = &record->sample;
    enum hold_end end = hold_end(&reader->hold, record);
    if (began_in_time && end != HOLD_BROKEN)
        return;
    if (sample->held == HELD_READ)
        sample->held = HELD_LATE;
    if (sample->interpreted == HELD_READ)
        sample->interpreted = HELD_LATE;
    if (end != HOLD_RUNNABLE)
        sample->interpreted_frames.len = 0;
}

/* A thread that has left the CPU stands still until its wait ends, as later records will tell. */
static void read_for(struct pinned_reader *reader, struct record *record, bool woke_us)
{
    struct record_sample *sample = &record->sample;
    bool needs_hold = !record->event->starts_wait;
    if (record->time_ns < reader->rested_until_ns) {
        sample->held = sample->interpreted = HELD_TOO_COSTLY;
        return;
    }
    bool is_in_time = !needs_hold || (woke_us && hold_has_begun(&reader->hold, record));
    sample->held = is_in_time ? read_stack(reader, record) : HELD_LATE;
    sample->held_stack = buffer_str(&reader->bytes.stack);
    sample->interpreted = read_frames(reader, record);
    if (sample->interpreted == HELD_READ)
        sample->interpreted_frames = buffer_str(&reader->bytes.frames);
    if (needs_hold && (sample->held == HELD_READ || sample->interpreted == HELD_READ))
        judge_hold(reader, record, is_in_time);
}

static void read_for_samples_of(struct pinned_reader *reader, struct sample_source *source)
{
    struct pinned_readers *readers = reader->readers;
    bool is_first = true;
    ring_peek_begin(&source->peek);
    for (struct str bytes; (bytes = ring_peek_next(&source->peek)).len;) {
        struct record record;
        if (record_decode(&record, bytes, readers->options.events) ||
            !is_readable_sample(readers, &record) || record.time_ns < reader->on_since_ns)
            continue;
        uint64_t now_ns = kernel_clock_now_ns();
        if (now_ns > reader->hold.woke_at_ns + LONGEST_BURST_NS)
            reader->rested_until_ns = now_ns;
        read_for(reader, &record, is_first);
        is_first &= record.time_ns < reader->hold.slept_at_ns;
        readings_put(source->readings, &record);
    }
}

static void read_for_new_samples(struct pinned_reader *reader)
{
    struct pinned_readers *readers = reader->readers;
    size_t memory_before = readers->memory;
    reader->is_reading = true;
    each_source (source, reader)
        read_for_samples_of(reader, source);
    reader->is_reading = false;
    cache_term_shrink(&reader->term_of_stack, &reader->bytes.stack, reader->hold.woke_at_ns);
    if (memory_before / DRAIN_FOR_EACH < readers->memory / DRAIN_FOR_EACH)
        eventfd_write(readers->options.wake_fd, 1);
}

static void keep_within_share(struct pinned_reader *reader)
{
    const uint64_t credit_ns = SHARE_OF_CPU * LONGEST_BURST_NS;
    uint64_t now_ns = kernel_clock_now_ns();
    uint64_t cpu_time_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    /* Longer than a burst, the host has paused this virtual machine. */
    uint64_t worked_ns = MIN(cpu_time_ns - reader->cpu_time_ns, LONGEST_BURST_NS);
    reader->cpu_time_ns = cpu_time_ns;
    reader->paid_until_ns =
        MAX(reader->paid_until_ns, reader->hold.woke_at_ns) + SHARE_OF_CPU * worked_ns;
    if (reader->paid_until_ns <= now_ns + credit_ns)
        return;
    nanosleep(&(struct timespec){.tv_nsec = (long)(reader->paid_until_ns - now_ns - credit_ns)},
              NULL);
    reader->rested_until_ns = kernel_clock_now_ns();
}

/* The kernel sends SIGIO for each sample of such a descriptor, and of those inherited from it. */
static void switch_signals(struct pinned_reader *reader, bool of_waits, bool on)
{
    const struct pinned_readers_options *options = &reader->readers->options;
    struct f_owner_ex owner = {F_OWNER_TID, (pid_t)syscall(SYS_gettid)};
    uint64_t began_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    array_each (descriptor, &options->descriptors->all)
        if (descriptor->cpu == reader->cpu && descriptor->event->starts_wait == of_waits &&
            can_have_reads(options, descriptor->event) &&
            fcntl(descriptor->fd, F_SETOWN_EX, &owner) == 0)
            fcntl(descriptor->fd, F_SETFL, on ? O_ASYNC : 0);
    reader->readers->switching_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
}

static void switch_wakes(struct pinned_reader *reader, bool on)
{
    if (!on)
        reader->on_until_ns = kernel_clock_now_ns();
    switch_signals(reader, false, on);
    if (on) {
        reader->on_since_ns = kernel_clock_now_ns();
        reader->on_until_ns = UINT64_MAX;
    } else {
        each_source (source, reader)
            readings_shrink(source->readings);
        read_bytes_deinit(&reader->bytes);
    }
}

static sigset_t wake_signal(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGIO);
    return set;
}

static void read_until_stopped(struct pinned_reader *reader)
{
    const sigset_t wakes = wake_signal();
    bool is_on = false, hears_waits = false;
    while (!reader->readers->is_stopping) {
        if (hears_waits != (reader->readers->are_on && !reader->readers->mutes_waits))
            switch_signals(reader, true, hears_waits = !hears_waits);
        if (is_on != reader->readers->are_on)
            switch_wakes(reader, is_on = !is_on);
        hold_note_sleeping(&reader->hold);
        sigwaitinfo(&wakes, NULL);
        hold_note_woken(&reader->hold);
        if (is_on) {
            read_for_new_samples(reader);
            keep_within_share(reader);
        }
    }
}

static void *run_reader(void *context)
{
    struct pinned_reader *reader = context;
    pthread_setname_np(pthread_self(), "held reader");
    each_source (source, reader)
        ring_peek_init(&source->peek, source->glance.rings, reader->cpu);
    reader->stack_reader = stack_reader_create(&reader->readers->options.interpreters);
    if (hold_init(&reader->hold, reader->cpu))
        read_until_stopped(reader);
    else
        reader->is_shut_out = true;
    hold_deinit(&reader->hold);
    each_source (source, reader)
        ring_peek_deinit(&source->peek);
    stack_reader_destroy(reader->stack_reader);
    read_bytes_deinit(&reader->bytes);
    return NULL;
}

/* Has it look at `are_on` and `is_stopping`. */
static void alert(struct pinned_reader *reader)
{
    if (reader->thread_is_running) {
        pthread_kill(reader->thread, SIGIO);
        return;
    }
    sigset_t wakes = wake_signal();
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &wakes, &before);
    reader->thread_is_running = !pthread_create(&reader->thread, NULL, run_reader, reader);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct pinned_readers *pinned_readers_create(const struct pinned_readers_options *options)
{
    bool is_of_use = false;
    array_each (event, &options->events->events)
        is_of_use |= can_have_reads(options, *event);
    if (!is_of_use || (!options->reads && !options->interpreters.processes))
        return NULL;
    struct pinned_readers *readers = memory_new(struct pinned_readers);
    readers->options = *options;
    readers->own_pid = getpid();
    array_each (cpu, options->cpus) {
        struct pinned_reader *reader = memory_new(struct pinned_reader);
        reader->readers = readers;
        reader->cpu = *cpu;
        each_source (source, reader) {
            source->readings = readings_create(&readers->memory);
            ring_peek_init(&source->glance,
                           source == reader->sources ? options->rings : options->wait_rings, *cpu);
        }
        table_add(&readers->by_cpu, (uint32_t)*cpu, TABLE_POINTER(reader));
    }
    return readers;
}

void pinned_readers_destroy(struct pinned_readers *readers)
{
    if (!readers)
        return;
    readers->is_stopping = true;
    table_each (slot, &readers->by_cpu) {
        struct pinned_reader *reader = slot->value.pointer;
        if (reader->thread_is_running) {
            alert(reader);
            pthread_join(reader->thread, NULL);
        }
        each_source (source, reader) {
            ring_peek_deinit(&source->glance);
            readings_destroy(source->readings);
        }
        free(reader);
    }
    table_deinit(&readers->by_cpu);
    pinned_readers_release(readers);
    array_deinit(&readers->joined);
    free(readers);
}

/* True if some may be too deep, and only a walk can tell. */
static bool judge_samples_in(struct pinned_readers *readers, struct ring_peek *glance,
                             size_t *judged)
{
    bool needs_walk = false;
    ring_peek_begin(glance);
    for (struct str bytes; *judged < MOST_JUDGED && (bytes = ring_peek_next(glance)).len;) {
        struct record record;
        if (record_decode(&record, bytes, readers->options.events) ||
            !is_readable_sample(readers, &record) || !has_full_copy(&record))
            continue;
        needs_walk |= !held_reads_judge(readers->options.reads, &record);
        ++*judged;
    }
    return needs_walk;
}

static bool judge_new_samples(struct pinned_readers *readers)
{
    bool needs_walk = false;
    size_t judged = 0;
    table_each (slot, &readers->by_cpu)
        each_source (source, (struct pinned_reader *)slot->value.pointer)
            needs_walk |= judge_samples_in(readers, &source->glance, &judged);
    return needs_walk;
}

bool pinned_readers_glance(struct pinned_readers *readers)
{
    struct held_reads *reads = readers->options.reads;
    const struct interpreted_processes *interpreted = readers->options.interpreters.processes;
    bool needs_walk = reads && judge_new_samples(readers);
    readers->want_stacks = reads && held_reads_are_wanted(reads, kernel_clock_now_ns());
    bool are_wanted =
        readers->want_stacks || (interpreted && interpreted_processes_exist(interpreted));
    if (readers->are_on != are_wanted) {
        readers->are_on = !readers->are_on;
        table_each (slot, &readers->by_cpu)
            alert(slot->value.pointer);
    }
    return needs_walk;
}

bool pinned_readers_are_on(const struct pinned_readers *readers)
{
    return readers->are_on;
}

uint64_t pinned_readers_mute_waits(struct pinned_readers *readers, bool mute)
{
    readers->mutes_waits = mute;
    if (!readers->are_on)
        return 0;
    table_each (slot, &readers->by_cpu)
        alert(slot->value.pointer);
    return readers->switching_ns;
}

/* The reader may be at work on this very sample. */
static bool await_reading(struct pinned_reader *reader, struct record *sample)
{
    for (;;) {
        bool was_reading = reader->is_reading;
        struct reading *reading = readings_join(readings_for(reader, sample), sample);
        if (reading) {
            array_push(&reader->readers->joined, reading);
            return true;
        }
        if (!was_reading || kernel_clock_now_ns() > sample->time_ns + LONGEST_WAIT_FOR_READ_NS)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = POLL_FOR_READ_NS}, NULL);
    }
}

static enum held_read why_no_reading(const struct pinned_reader *reader, uint64_t time_ns)
{
    if (reader->is_shut_out)
        return HELD_SHUT_OUT;
    bool was_on = time_ns > reader->on_since_ns && time_ns < reader->on_until_ns;
    return was_on ? HELD_LATE : HELD_NOT_TRIED;
}

void pinned_readers_join(struct pinned_readers *readers, struct record *sample)
{
    struct pinned_reader *reader = table_get(&readers->by_cpu, (uint32_t)sample->cpu).pointer;
    if (!reader || !can_have_reads(&readers->options, sample->event))
        return;
    if (!reader->on_since_ns || !await_reading(reader, sample))
        sample->sample.held = sample->sample.interpreted = why_no_reading(reader, sample->time_ns);
    if (!readers->options.reads)
        sample->sample.held = HELD_NEVER;
}

void pinned_readers_release(struct pinned_readers *readers)
{
    array_each (reading, &readers->joined)
        reading_destroy(*reading, &readers->memory);
    readers->joined.count = 0;
}
