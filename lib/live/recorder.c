#include "live/recorder.h"

#include "base/clock.h"
#include "base/spool.h"
#include "live/attach.h"
#include "live/blocked_threads.h"
#include "live/initial_records.h"
#include "live/plan.h"
#include "live/rings.h"

#include <errno.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

/*
 * It holds stack bytes, so it never spills to a file. When it is full the kernel counts the loss.
 */
#define QUEUE_SIZE (64 * MIB)
/* A record is stamped a moment before it shows in its ring. */
#define IN_FLIGHT_NS (200 * NS_PER_US)
enum {
    DRAIN_NICENESS = -10
};

struct recorder {
    struct recorder_options options;
    struct descriptors descriptors;
    struct rings *rings;
    struct buffer batch;
    struct spool *queue;
    pthread_t thread;
    bool thread_is_running;
    _Atomic uint64_t enabled_at_ns; /* 0 until recorder_enable() */

    /* The feeding thread's, until it is joined. */
    struct record_sink *sink;
    struct table sources; /* from thread, CPU and event to the one id whose samples count */
    uint64_t lost;
    bool fed_all;
    struct error error;
};

static bool connect_all(struct recorder *recorder, struct error *error)
{
    array_each (descriptor, &recorder->descriptors.all) {
        uint64_t id;
        if (ioctl(descriptor->fd, PERF_EVENT_IOC_ID, &id) < 0)
            return fail_errno(error, errno, "%s: cannot read its id", descriptor->event->name);
        event_list_add_id(recorder->options.events, descriptor->event, id);
        if (!rings_connect(recorder->rings, descriptor->fd, descriptor->cpu, error))
            return false;
    }
    return true;
}

static bool open_all(struct recorder *recorder, task_ids *cpus, struct error *error)
{
    const struct recorder_options *options = &recorder->options;
    array_each (event, &options->events->events)
        (*event)->attr.enable_on_exec =
            options->target->starts_at_exec && (!options->starts_late || event_is_dummy(*event));
    if (!online_cpus(cpus, error) ||
        !attach_events(&recorder->descriptors, options->target, options->events, cpus, true, error))
        return false;
    size_t size =
        options->ring_size ? options->ring_size : plan_ring_size(options->events, cpus->count);
    recorder->rings = rings_create(cpus, size, !options->ring_size,
                                   &options->events->events.items[0]->attr, error);
    return recorder->rings && connect_all(recorder, error);
}

struct recorder *recorder_create(const struct recorder_options *options, struct error *error)
{
    struct recorder *recorder = memory_new(struct recorder);
    recorder->options = *options;
    recorder->queue = spool_create(QUEUE_SIZE, SPOOL_WAIT);
    task_ids cpus = {0};
    if (!open_all(recorder, &cpus, error)) {
        recorder_destroy(recorder);
        recorder = NULL;
    }
    array_deinit(&cpus);
    return recorder;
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
    rings_destroy(recorder->rings);
    spool_destroy(recorder->queue);
    buffer_deinit(&recorder->batch);
    table_deinit(&recorder->sources);
    free(recorder);
}

static bool is_unwanted(struct recorder *recorder, const struct record *sample)
{
    if (recorder->options.exclude_idle && sample->pid == 0 &&
        record_cpu_mode(sample) == PERF_RECORD_MISC_KERNEL)
        return true;
    if (!recorder->descriptors.may_overlap)
        return false;
    uint64_t key = table_key_of_pair((uint32_t)sample->tid,
                                     (uint32_t)sample->cpu << 16 | sample->event->index);
    uint64_t source = table_get(&recorder->sources, key).number;
    if (!source)
        table_add(&recorder->sources, key, TABLE_NUMBER(sample->id));
    return source && source != sample->id;
}

static bool feed_batch(struct recorder *recorder, struct str batch, struct error *error)
{
    while (batch.len) {
        const struct perf_event_header *header = (const void *)batch.ptr;
        struct record record;
        const char *fault =
            record_decode(&record, str_head(batch, header->size), recorder->options.events);
        if (fault)
            return fail(error, "the kernel sent a record that makes no sense: %s", fault);
        batch = str_skip(batch, header->size);
        if (record.type == PERF_RECORD_LOST)
            recorder->lost += record.lost;
        if (record.type == PERF_RECORD_SAMPLE && is_unwanted(recorder, &record))
            continue;
        if (!recorder->sink->take(recorder->sink, &record, error))
            return false;
    }
    return true;
}

static bool feed_all(struct recorder *recorder, struct error *error)
{
    const struct recorder_options *options = &recorder->options;
    const struct event *first = options->events->events.items[0];
    struct record_sink *sink = recorder->sink;
    if (!snapshot_kernel(first, options->list_modules, sink, error) ||
        !(options->target->starts_at_exec
              ? snapshot_command(options->target->processes.items[0], options->command_name, first,
                                 sink, error)
              : snapshot_tasks(options->target, first, sink, error)))
        return false;
    SCOPED_BUFFER(batch);
    bool seek_sleepers = first->starts_wait;
    do {
        if (!sink->idle(sink, error) || !spool_take(recorder->queue, &batch, error))
            return false;
        if (seek_sleepers && recorder->enabled_at_ns) {
            seek_sleepers = false;
            if (!sleepers_sample(options->target, first, recorder->enabled_at_ns, sink, error))
                return false;
        }
        if (!feed_batch(recorder, buffer_str(&batch), error))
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
    /* On Linux this is for the calling thread alone. It fails without privilege, to no harm. */
    setpriority(PRIO_PROCESS, 0, DRAIN_NICENESS);
    return true;
}

void recorder_enable(struct recorder *recorder)
{
    descriptors_switch(&recorder->descriptors, PERF_EVENT_IOC_ENABLE, false);
    recorder->enabled_at_ns = clock_now_ns();
}

static bool drain(struct recorder *recorder, uint64_t until_ns, struct error *error)
{
    rings_drain(recorder->rings, recorder->options.events, until_ns, &recorder->batch);
    /* A record that nothing reads, so that the sink is told of idle time even when none come. */
    struct perf_event_header tick = {.type = PERF_RECORD_UNTHROTTLE, .size = sizeof tick};
    if (!recorder->batch.len)
        buffer_add(&recorder->batch, &tick, sizeof tick);
    return spool_put(recorder->queue, &recorder->batch, error);
}

bool recorder_pump(struct recorder *recorder, int wake_fd, uint64_t timeout_ns, struct error *error)
{
    rings_wait(recorder->rings, wake_fd, timeout_ns);
    return drain(recorder, clock_now_ns() - IN_FLIGHT_NS, error);
}

static uint64_t count_all_lost(const struct descriptors *descriptors)
{
    uint64_t lost = 0;
    array_each (descriptor, &descriptors->all) {
        struct {
            uint64_t value, lost;
        } counts;
        if (read(descriptor->fd, &counts, sizeof counts) == sizeof counts)
            lost += counts.lost;
    }
    return lost;
}

bool recorder_stop(struct recorder *recorder, struct error *error)
{
    descriptors_switch(&recorder->descriptors, PERF_EVENT_IOC_DISABLE, false);
    struct record last = {.type = PERF_RECORD_LOST,
                          .event = recorder->options.events->events.items[0],
                          .cpu = -1,
                          .time_ns = clock_now_ns()};
    descriptors_switch(&recorder->descriptors, PERF_EVENT_IOC_DISABLE, true);
    bool drained = drain(recorder, UINT64_MAX, error);
    join_feeder(recorder);
    if (drained && !recorder->fed_all)
        *error = recorder->error;
    if (!drained || !recorder->fed_all)
        return false;

    uint64_t lost = count_all_lost(&recorder->descriptors);
    last.lost = lost - recorder->lost;
    if (lost > recorder->lost && !recorder->sink->take(recorder->sink, &last, error))
        return false;
    last.type = RECORD_STOPPED;
    return recorder->sink->take(recorder->sink, &last, error);
}
