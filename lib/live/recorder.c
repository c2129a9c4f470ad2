#include "live/recorder.h"

#include "base/clock.h"
#include "base/spool.h"
#include "live/attach.h"
#include "live/blocked_threads.h"
#include "live/initial_records.h"
#include "live/plan.h"
#include "live/task_watcher.h"
#include "live/urgency.h"
#include "process/kernel_clock.h"

#include <errno.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

/* It holds stack bytes, so it never spills to a file. When it is full the kernel counts the loss.
 */
#define QUEUE_SIZE (64 * MIB)
/* A record is stamped a moment before it shows in its ring. */
#define IN_FLIGHT_NS (200 * NS_PER_US)
/* Room for two of the largest records. */
#define SMALLEST_RING (128 * KIB)

/* A batch in the queue is the records of one drain, and then this. */
struct batch_end {
    uint64_t until_ns;
    struct time_span tasks_lost;
};

struct recorder {
    struct recorder_options options;
    struct descriptors descriptors;
    task_ids cpus;
    struct rings *rings;
    struct task_watcher *watcher; /* NULL if the records of tasks go through `rings` too */
    uint64_t attached_ns;         /* by CLOCK_BOOTTIME */
    struct buffer batch, task_records;
    bool sink_was_behind;
    struct spool *queue;
    pthread_t thread;
    bool thread_is_running;
    _Atomic uint64_t enabled_at_ns; /* 0 until recorder_enable() */

    /* The feeding thread's, until it is joined. */
    struct record_sink *sink;
    struct table sources; /* from thread, CPU and event to the one id whose samples count */
    struct recorder_losses reported; /* by the kernel's records */
    uint64_t latest_ns;
    bool fed_all;
    struct error error;
};

static bool has_task_ring(const struct recorder *recorder, const struct event *event)
{
    return recorder->watcher && event_is_dummy(event);
}

static bool connect_all(struct recorder *recorder, struct error *error)
{
    array_each (descriptor, &recorder->descriptors.all) {
        uint64_t id;
        if (ioctl(descriptor->fd, PERF_EVENT_IOC_ID, &id) < 0)
            return fail_errno(error, errno, "%s: cannot read its id", descriptor->event->name);
        event_list_add_id(recorder->options.events, descriptor->event, id);
        if (!(has_task_ring(recorder, descriptor->event)
                  ? task_watcher_connect(recorder->watcher, descriptor->fd, descriptor->cpu, error)
                  : rings_connect(recorder->rings, descriptor->fd, descriptor->cpu, error)))
            return false;
    }
    return true;
}

static bool open_all(struct recorder *recorder, struct error *error)
{
    task_ids *cpus = &recorder->cpus;
    const struct recorder_options *options = &recorder->options;
    array_each (event, &options->events->events)
        (*event)->attr.enable_on_exec =
            options->target->starts_at_exec && (!options->starts_late || event_is_dummy(*event));
    if (!online_cpus(cpus, error) ||
        !attach_events(&recorder->descriptors, options->target, options->events, cpus, true, error))
        return false;
    struct rings_options rings = {cpus,
                                  options->ring_size ? options->ring_size
                                                     : plan_ring_size(options->events, cpus->count),
                                  options->ring_size ? options->ring_size : SMALLEST_RING,
                                  .prototype = &options->events->events.items[0]->attr};
    recorder->rings = rings_create(&rings, error);
    if (!recorder->rings)
        return false;
    recorder->watcher = task_watcher_create(cpus, options->events);
    return connect_all(recorder, error);
}

struct recorder *recorder_create(const struct recorder_options *options, struct error *error)
{
    struct recorder *recorder = memory_new(struct recorder);
    recorder->options = *options;
    recorder->queue = spool_create(QUEUE_SIZE, SPOOL_WAIT);
    recorder->attached_ns = clock_read_ns(CLOCK_BOOTTIME);
    if (open_all(recorder, error))
        return recorder;
    recorder_destroy(recorder);
    return NULL;
}

static void join_feeder(struct recorder *recorder)
{
    spool_close(recorder->queue);
    if (recorder->thread_is_running)
        pthread_join(recorder->thread, NULL);
    recorder->thread_is_running = false;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    join_feeder(recorder);
    descriptors_deinit(&recorder->descriptors);
    task_watcher_destroy(recorder->watcher);
    rings_destroy(recorder->rings);
    array_deinit(&recorder->cpus);
    buffer_deinit(&recorder->task_records);
    spool_destroy(recorder->queue);
    buffer_deinit(&recorder->batch);
    table_deinit(&recorder->sources);
    free(recorder);
}

static uint64_t key_of_source(int32_t tid, int32_t cpu, const struct event *event)
{
    return table_key_of_pair((uint32_t)tid, (uint32_t)cpu << 16 | event->index);
}

static bool is_wanted_sample(struct recorder *recorder, const struct record *sample)
{
    if (recorder->options.exclude_idle && sample->pid == 0 &&
        record_cpu_mode(sample) == PERF_RECORD_MISC_KERNEL)
        return false;
    if (!recorder->descriptors.may_overlap)
        return true;
    uint64_t key = key_of_source(sample->tid, sample->cpu, sample->event);
    uint64_t source = table_get(&recorder->sources, key).number;
    if (!source)
        table_add(&recorder->sources, key, TABLE_NUMBER(sample->id));
    return !source || source == sample->id;
}

static void forget_sources(struct recorder *recorder, int32_t tid)
{
    array_each (cpu, &recorder->cpus)
        array_each (event, &recorder->options.events->events)
            table_remove(&recorder->sources, key_of_source(tid, *cpu, *event));
}

/* Counts the losses that it reports, and says whether the sink is to have the record. */
static bool count_and_filter(struct recorder *recorder, const struct record *record)
{
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        return is_wanted_sample(recorder, record);
    case PERF_RECORD_LOST:
        if (has_task_ring(recorder, record->event))
            recorder->reported.task_records += record->lost;
        else
            recorder->reported.overflowed += record->lost;
        return !has_task_ring(recorder, record->event);
    case PERF_RECORD_LOST_SAMPLES:
        recorder->reported.not_taken += record->lost;
        return true;
    case PERF_RECORD_EXIT:
        if (recorder->sources.count)
            forget_sources(recorder, record->tid);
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

static bool feed_batch(struct recorder *recorder, struct str batch, struct error *error)
{
    struct record_sink *sink = recorder->sink;
    const struct event_list *events = recorder->options.events;
    struct batch_end end;
    batch.len -= sizeof end;
    memcpy(&end, batch.ptr + batch.len, sizeof end);

    struct record ours = {RECORD_TASKS_LOST, .event = events->events.items[0], .pid = -1, .tid = -1,
                          .lost_span = end.tasks_lost};
    if (end.tasks_lost.end_ns && !sink->take(sink, &ours, error))
        return false;
    while (batch.len) {
        struct record record;
        const char *fault = record_decode(&record, record_take_bytes(&batch), events);
        if (fault)
            return fail(error, "the kernel sent a record that makes no sense: %s", fault);
        /*
         * A CPU that was paused between stamping a record and showing it has missed its turn. Its
         * thread has not moved since, so the later time is as true of it.
         */
        recorder->latest_ns = record.time_ns = MAX(record.time_ns, recorder->latest_ns);
        if (count_and_filter(recorder, &record) && !sink->take(sink, &record, error))
            return false;
    }
    ours.type = RECORD_TICK;
    ours.time_ns = end.until_ns;
    return sink->take(sink, &ours, error);
}

static bool feed_initial_records(const struct recorder *recorder, struct error *error)
{
    const struct recorder_options *options = &recorder->options;
    const struct event *first = options->events->events.items[0];
    const struct target *target = options->target;
    if (!initial_records_of_kernel(first, options->list_modules, recorder->sink, error))
        return false;
    return target->starts_at_exec
               ? initial_records_of_command(target->processes.items[0], options->command_name,
                                            first, recorder->sink, error)
               : initial_records_of_tasks(target, recorder->attached_ns, first, recorder->sink,
                                          error);
}

static bool feed_all(struct recorder *recorder, struct error *error)
{
    const struct recorder_options *options = &recorder->options;
    const struct event *first = options->events->events.items[0];
    struct record_sink *sink = recorder->sink;
    if (!feed_initial_records(recorder, error))
        return false;
    SCOPED_BUFFER(batch);
    bool seek_blocked = first->starts_wait;
    do {
        if (!sink->idle(sink, error) || !spool_take(recorder->queue, &batch, error))
            return false;
        if (seek_blocked && recorder->enabled_at_ns) {
            seek_blocked = false;
            if (!blocked_threads_sample(options->target, first, recorder->enabled_at_ns, sink,
                                        error))
                return false;
        }
        if (batch.len && !feed_batch(recorder, buffer_str(&batch), error))
            return false;
    } while (batch.len);
    return true;
}

static void *run_feeder(void *context)
{
    struct recorder *recorder = context;
    recorder->fed_all = feed_all(recorder, &recorder->error);
    if (!recorder->fed_all)
        spool_abort(recorder->queue, &recorder->error);
    return NULL;
}

bool recorder_start(struct recorder *recorder, struct record_sink *sink, struct error *error)
{
    recorder->sink = sink;
    /* Before /proc is read, so that nothing can change unseen in between. */
    if (!recorder->options.target->starts_at_exec)
        descriptors_switch(&recorder->descriptors, PERF_EVENT_IOC_ENABLE, true);
    int errnum = pthread_create(&recorder->thread, NULL, run_feeder, recorder);
    if (errnum)
        return fail_errno(error, errnum, "cannot start a thread");
    recorder->thread_is_running = true;
    if (recorder->watcher && !task_watcher_start(recorder->watcher, sink, error))
        return false;
    urgency_raise();
    return true;
}

void recorder_enable(struct recorder *recorder)
{
    descriptors_switch(&recorder->descriptors, PERF_EVENT_IOC_ENABLE, false);
    recorder->enabled_at_ns = kernel_clock_now_ns();
}

static bool drain(struct recorder *recorder, uint64_t until_ns, struct error *error)
{
    struct batch_end end = {MIN(until_ns, kernel_clock_now_ns())};
    if (recorder->watcher)
        end.tasks_lost = task_watcher_take(recorder->watcher, until_ns, &recorder->task_records);
    rings_drain(recorder->rings, recorder->options.events, until_ns,
                buffer_str(&recorder->task_records), &recorder->batch);
    if (!recorder->watcher)
        end.tasks_lost = rings_take_full_span(recorder->rings);
    buffer_add(&recorder->batch, &end, sizeof end);
    recorder->sink_was_behind |= spool_usage(recorder->queue).memory_bytes >= QUEUE_SIZE;
    return spool_put(recorder->queue, &recorder->batch, error);
}

bool recorder_pump(struct recorder *recorder, int wake_fd, uint64_t timeout_ns, struct error *error)
{
    rings_wait(recorder->rings, wake_fd, timeout_ns);
    return drain(recorder, kernel_clock_now_ns() - IN_FLIGHT_NS, error);
}

/* From Linux 6.0, an event counts all that it lost, whether or not a record has said so. */
static uint64_t count_lost(const struct recorder *recorder, bool of_task_rings)
{
    uint64_t lost = 0;
    array_each (descriptor, &recorder->descriptors.all) {
        struct {
            uint64_t value, lost;
        } counts;
        if (has_task_ring(recorder, descriptor->event) == of_task_rings &&
            read(descriptor->fd, &counts, sizeof counts) == sizeof counts)
            lost += counts.lost;
    }
    return lost;
}

/* `last` has the event and the time. Some kernels count the periods that a late timer skipped. */
static bool settle_losses(struct recorder *recorder, struct record last,
                          struct recorder_losses *losses, struct error *error)
{
    *losses = recorder->reported;
    losses->sink_was_behind = recorder->sink_was_behind;
    losses->task_records = MAX(losses->task_records, count_lost(recorder, true));
    uint64_t all = count_lost(recorder, false);
    last.lost = all > losses->overflowed ? all - losses->overflowed : 0;
    last.type = rings_may_have_unreported_loss(recorder->rings) ? PERF_RECORD_LOST
                                                                : PERF_RECORD_LOST_SAMPLES;
    *(last.type == PERF_RECORD_LOST ? &losses->overflowed : &losses->not_taken) += last.lost;
    losses->rings_could_be_larger = losses->overflowed && rings_could_be_larger(recorder->rings);
    return !last.lost || recorder->sink->take(recorder->sink, &last, error);
}

bool recorder_stop(struct recorder *recorder, struct recorder_losses *losses, struct error *error)
{
    descriptors_switch(&recorder->descriptors, PERF_EVENT_IOC_DISABLE, false);
    struct record last = {.type = RECORD_STOPPED,
                          .event = recorder->options.events->events.items[0],
                          .cpu = -1,
                          .time_ns = kernel_clock_now_ns()};
    descriptors_switch(&recorder->descriptors, PERF_EVENT_IOC_DISABLE, true);
    bool drained = drain(recorder, UINT64_MAX, error);
    join_feeder(recorder);
    if (drained && !recorder->fed_all)
        *error = recorder->error;
    return drained && recorder->fed_all && settle_losses(recorder, last, losses, error) &&
           recorder->sink->take(recorder->sink, &last, error);
}
