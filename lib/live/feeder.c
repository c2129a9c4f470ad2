#include "live/feeder.h"

#include "base/crew.h"
#include "base/spool.h"
#include "event/window.h"
#include "live/blocked_threads.h"
#include "live/initial_records.h"
#include "live/wait_rings.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/param.h>

/* It holds stack bytes, so it never spills to a file. When it is full the kernel counts losses. */
#define QUEUE_SIZE (64 * MIB)

struct feeder {
    struct feeder_options options;
    early_threads early_threads;
    struct spool *queue; /* each batch is records, and then its notes */
    size_t queue_size;
    bool sink_was_behind;
    pthread_t thread;
    bool thread_is_running;
    atomic_bool seeks_blocked;

    /* The feeding thread's, until it is joined. */
    struct table sources; /* from thread, CPU and event to the one id whose samples count */
    struct loss_ledger ledger;
    record_window window;
    uint64_t latest_ns;
    bool is_enabled;
    bool fed_all;
    struct error error;
};

static uint64_t key_of_source(int32_t tid, int32_t cpu, const struct event *event)
{
    return table_key_of_pair((uint32_t)tid, (uint32_t)cpu << 16 | event->index);
}

/* A thread that started during the attach may have each event twice. */
static bool is_from_usual_source(struct feeder *feeder, const struct record *record)
{
    if (!feeder->options.descriptors->may_overlap)
        return true;
    uint64_t key = key_of_source(record->tid, record->cpu, record->event);
    uint64_t source = table_get(&feeder->sources, key).number;
    if (!source)
        table_add(&feeder->sources, key, TABLE_NUMBER(record->id));
    return !source || source == record->id;
}

static bool is_wanted_sample(struct feeder *feeder, struct record *sample)
{
    /* Events are disabled one by one, and a thread that starts meanwhile may be missed. */
    if (!feeder->is_enabled)
        return false;
    /* An interrupt of an idle CPU is a waker too. */
    if (sample->event->ends_wait)
        return true;
    if (feeder->options.recorder->exclude_idle && sample->pid == 0 &&
        record_cpu_mode(sample) == PERF_RECORD_MISC_KERNEL)
        return false;
    return by_cpu_admit(feeder->options.by_cpu, sample) &&
           (sample->sample.may_be_foreign || is_from_usual_source(feeder, sample));
}

static void forget_sources(struct feeder *feeder, int32_t tid)
{
    array_each (cpu, feeder->options.cpus)
        array_each (event, &feeder->options.recorder->events->events)
            table_remove(&feeder->sources, key_of_source(tid, *cpu, *event));
}

static bool has_task_ring(const struct feeder *feeder, const struct event *event)
{
    return feeder->options.has_task_rings && event_is_dummy(event);
}

/* Counts the losses that it reports, and says whether the sink is to have the record. */
static bool count_and_filter(struct feeder *feeder, struct record *record)
{
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        return is_wanted_sample(feeder, record);
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return is_from_usual_source(feeder, record);
    case PERF_RECORD_LOST:
        if (has_task_ring(feeder, record->event)) {
            feeder->ledger.losses.task_records += record->lost;
            return false;
        }
        record->lost = loss_ledger_add_record(&feeder->ledger, record->cpu, record->lost);
        return record->lost;
    case PERF_RECORD_LOST_SAMPLES:
        feeder->ledger.losses.not_taken += record->lost;
        return true;
    case PERF_RECORD_EXIT:
        if (feeder->sources.count)
            forget_sources(feeder, record->tid);
        /* fall through */
    case PERF_RECORD_FORK:
    case PERF_RECORD_COMM:
    case PERF_RECORD_MMAP2:
        /* All the tasks outside our pid namespace are number 0, and must not become one. */
        return record->pid != 0;
    default:
        return true;
    }
}

static struct record our_record(const struct feeder *feeder, uint32_t type, uint64_t time_ns)
{
    return (struct record){.type = type,
                           .event = feeder->options.recorder->events->events.items[0],
                           .cpu = -1,
                           .time_ns = time_ns};
}

static bool feed_losses(struct feeder *feeder, const struct batch_notes *notes, struct error *error)
{
    struct record_sink *sink = feeder->options.sink;
    struct record record = our_record(feeder, RECORD_TASKS_LOST, 0);
    record.pid = record.tid = -1;
    record.lost_span = notes->tasks_lost;
    if (notes->tasks_lost.end_ns && !sink->take(sink, &record, error))
        return false;
    record.type = RECORD_SWITCHES_LOST;
    record.lost_span = notes->switches_lost;
    if (notes->switches_lost.end_ns && !sink->take(sink, &record, error))
        return false;
    if (!notes->lost_on_cpu)
        return true;
    feeder->latest_ns = MAX(notes->until_ns, feeder->latest_ns);
    record = our_record(feeder, PERF_RECORD_LOST, feeder->latest_ns);
    record.cpu = notes->cpu;
    record.lost = loss_ledger_add_count(&feeder->ledger, notes->cpu, notes->lost_on_cpu);
    return !record.lost || sink->take(sink, &record, error);
}

static bool add_to_window(struct feeder *feeder, struct str bytes, struct error *error)
{
    struct record *record = window_next(&feeder->window);
    const char *fault = record_decode(record, bytes, feeder->options.recorder->events);
    if (fault)
        return fail(error, "the kernel sent a record that makes no sense: %s", fault);
    if (record->type == PERF_RECORD_SAMPLE && feeder->options.readers)
        pinned_readers_join(feeder->options.readers, record);
    /*
     * A CPU that was paused between stamping a record and showing it has missed its turn. Its
     * thread has not moved since, so the later time is as true of it.
     */
    feeder->latest_ns = record->time_ns = MAX(record->time_ns, feeder->latest_ns);
    feeder->window.count += count_and_filter(feeder, record);
    return true;
}

static bool feed_window(struct feeder *feeder, struct str *records, struct error *error)
{
    struct record_sink *sink = feeder->options.sink;
    for (size_t room = window_size_for(sink); room && records->len; room--)
        if (!add_to_window(feeder, record_take_bytes(records), error))
            return false;
    bool ok = window_deliver(&feeder->window, sink, error);
    if (feeder->options.readers)
        pinned_readers_release(feeder->options.readers);
    return ok;
}

static bool begin_sampling(struct feeder *feeder, uint64_t time_ns, struct error *error)
{
    const struct recorder_options *options = feeder->options.recorder;
    feeder->is_enabled = true;
    if (!feeder->seeks_blocked)
        return true;
    bool ok = blocked_threads_sample(options, time_ns, feeder->options.sink, error);
    feeder->seeks_blocked = false;
    eventfd_write(options->wake_fd, 1);
    return ok;
}

static bool feed_batch(struct feeder *feeder, struct str batch, struct error *error)
{
    struct record_sink *sink = feeder->options.sink;
    struct batch_notes notes;
    batch.len -= sizeof notes;
    memcpy(&notes, str_end(batch), sizeof notes);
    if (!feed_losses(feeder, &notes, error))
        return false;
    while (batch.len)
        if (!feed_window(feeder, &batch, error))
            return false;
    struct record tick = our_record(feeder, notes.mark ? notes.mark : RECORD_TICK, notes.until_ns);
    tick.pid = tick.tid = -1;
    feeder->is_enabled &= notes.mark != RECORD_STOPPED;
    return sink->take(sink, &tick, error) &&
           (notes.mark != RECORD_ENABLED || begin_sampling(feeder, notes.until_ns, error)) &&
           (notes.is_early || sink->idle(sink, error));
}

static bool feed_initial_records(const struct feeder *feeder, struct error *error)
{
    const struct recorder_options *options = feeder->options.recorder;
    const struct event *first = options->events->events.items[0];
    const struct target *target = options->target;
    if (!initial_records_of_kernel(first, options->list_modules, feeder->options.sink, error))
        return false;
    return target->starts_at_exec
               ? initial_records_of_command(target->processes.items[0], options->command_name,
                                            first, feeder->options.sink, error)
               : initial_records_of_tasks(target, feeder->options.attached_ns,
                                          &feeder->early_threads, first, feeder->options.sink,
                                          error);
}

static bool feed_all(struct feeder *feeder, struct error *error)
{
    struct record_sink *sink = feeder->options.sink;
    struct record enabled = our_record(feeder, RECORD_ENABLED, 0);
    enabled.pid = enabled.tid = -1;
    if (!feed_initial_records(feeder, error) ||
        (feeder->is_enabled && !sink->take(sink, &enabled, error)) || !sink->idle(sink, error))
        return false;
    SCOPED_BUFFER(batch);
    do {
        if (!spool_take(feeder->queue, &batch, error))
            return false;
        if (batch.len && !feed_batch(feeder, buffer_str(&batch), error))
            return false;
    } while (batch.len);
    return true;
}

static void *run_feeder(void *context)
{
    struct feeder *feeder = context;
    crew_name_thread("unwind");
    feeder->fed_all = feed_all(feeder, &feeder->error);
    if (!feeder->fed_all)
        spool_abort(feeder->queue, &feeder->error);
    return NULL;
}

struct feeder *feeder_start(const struct feeder_options *options, struct error *error)
{
    struct feeder *feeder = memory_new(struct feeder);
    feeder->options = *options;
    feeder->is_enabled = options->starts_enabled;
    if (!options->recorder->target->starts_at_exec)
        initial_records_list_threads(options->recorder->target, &feeder->early_threads);
    feeder->queue_size = QUEUE_SIZE * crew_memory_factor(options->recorder->workers);
    feeder->queue = spool_create(feeder->queue_size, SPOOL_WAIT);
    int errnum = pthread_create(&feeder->thread, NULL, run_feeder, feeder);
    feeder->thread_is_running = !errnum;
    if (!errnum)
        return feeder;
    error_set(error, errnum, "cannot start a thread");
    feeder_destroy(feeder);
    return NULL;
}

static void join(struct feeder *feeder)
{
    spool_close(feeder->queue);
    if (feeder->thread_is_running)
        pthread_join(feeder->thread, NULL);
    feeder->thread_is_running = false;
}

void feeder_destroy(struct feeder *feeder)
{
    if (!feeder)
        return;
    join(feeder);
    spool_destroy(feeder->queue);
    array_deinit(&feeder->early_threads);
    array_deinit(&feeder->window);
    table_deinit(&feeder->sources);
    loss_ledger_deinit(&feeder->ledger);
    free(feeder);
}

bool feeder_seeks_blocked(const struct feeder *feeder)
{
    return feeder->seeks_blocked;
}

bool feeder_put(struct feeder *feeder, struct buffer *records, const struct batch_notes *notes,
                struct error *error)
{
    if (notes->mark == RECORD_ENABLED)
        feeder->seeks_blocked = feeder->options.recorder->events->events.items[0]->starts_wait;
    buffer_add(records, notes, sizeof *notes);
    feeder->sink_was_behind |= spool_usage(feeder->queue).memory_bytes >= feeder->queue_size;
    return spool_put(feeder->queue, records, error);
}

/* Returns the count of lost samples that no record has told of. */
static uint64_t settle_losses(struct feeder *feeder, struct losses *losses)
{
    uint64_t samples = 0;
    uint64_t task_records = 0;
    array_each (descriptor, &feeder->options.descriptors->all)
        if (!wait_rings_are_for(descriptor->event))
            *(has_task_ring(feeder, descriptor->event) ? &task_records : &samples) +=
                descriptor_read(descriptor).lost;
    uint64_t news = loss_ledger_settle(&feeder->ledger, samples);
    *losses = feeder->ledger.losses;
    losses->task_records = MAX(losses->task_records, task_records);
    losses->sink_was_behind = feeder->sink_was_behind;
    return news;
}

bool feeder_finish(struct feeder *feeder, uint64_t stopped_ns, struct losses *losses,
                   struct error *error)
{
    struct record_sink *sink = feeder->options.sink;
    join(feeder);
    if (!feeder->fed_all) {
        *error = feeder->error;
        return false;
    }
    struct record last = our_record(feeder, PERF_RECORD_LOST_SAMPLES, stopped_ns);
    last.lost = settle_losses(feeder, losses);
    if (last.lost && !sink->take(sink, &last, error))
        return false;
    last.type = RECORD_STOPPED;
    return sink->take(sink, &last, error);
}
