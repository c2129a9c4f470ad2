#include "resolve/resolver.h"

#include "base/spool.h"
#include "resolve/namer.h"
#include "resolve/queued.h"
#include "resolve/waits.h"
#include "resolve/walker.h"
#include "samples/event_name.h"

#include <inttypes.h>
#include <pthread.h>

#define BATCH_SIZE (256 * KIB)
#define QUEUE_IN_MEMORY (16 * MIB)

struct resolver {
    struct record_sink sink;
    struct resolver_options options;
    struct objects objects;
    struct tasks tasks;
    struct walker *walker;
    struct chain chain;
    struct buffer encoded_chain;
    struct waits waits;
    uint64_t throttles;

    struct buffer batch;
    struct spool *queue;
    pthread_t thread;
    bool thread_is_running;

    /* The naming thread's, until it is joined. */
    struct namer *namer;
    struct stream_totals totals;
    bool named_all;
    struct error error;
};

static bool name_all(struct resolver *resolver, struct error *error)
{
    struct sample_sink *sink = resolver->options.sink;
    SCOPED_BUFFER(batch);
    do {
        if (sink && sink->idle && spool_is_empty(resolver->queue) && !sink->idle(sink, error))
            return false;
        if (!spool_take(resolver->queue, &batch, error) ||
            !namer_take_batch(resolver->namer, buffer_str(&batch), error))
            return false;
    } while (batch.len);
    return namer_finish(resolver->namer, &resolver->totals, error);
}

static void *run_namer(void *context)
{
    struct resolver *resolver = context;
    resolver->named_all = name_all(resolver, &resolver->error);
    if (!resolver->named_all)
        spool_abort(resolver->queue, &resolver->error);
    return NULL;
}

static bool tap(struct resolver *resolver, const struct record *record, struct error *error)
{
    struct record_sink *sink = resolver->options.tap;
    return !sink || sink->take(sink, record, error);
}

static bool tap_sample(struct resolver *resolver, const struct record *record,
                       const struct chain *chain, struct error *error)
{
    struct record unwound = *record;
    resolver->encoded_chain.len = 0;
    chain_encode(&resolver->encoded_chain, chain);
    unwound.sample.chain = buffer_str(&resolver->encoded_chain);
    return tap(resolver, &unwound, error);
}

static bool queue_sample(void *context, const struct record *record, const char *comm,
                         const struct chain *chain, struct error *error)
{
    struct resolver *resolver = context;
    struct str raw =
        record->event->attr.type == PERF_TYPE_TRACEPOINT ? record->sample.raw : STR("");
    struct queued queued = {
        .event = record->sample.member ? record->sample.member : record->event,
        .kernel = resolver->objects.kernel,
        .time_ns = record->time_ns,
        .period = record->sample.period,
        .pid = record->pid,
        .tid = record->tid,
        .cpu = record->cpu,
        .location_count = (uint32_t)chain->locations.count,
        .raw_size = (uint32_t)raw.len,
        .end = (uint8_t)chain->end,
        .has_callers = chain->has_callers,
    };
    memcpy(queued.comm, comm, COMM_SIZE);
    struct buffer *batch = &resolver->batch;
    buffer_add(batch, &queued, sizeof queued);
    buffer_add(batch, chain->locations.items, chain->locations.count * sizeof(struct location));
    buffer_add_str(batch, raw);
    buffer_fill(batch, 0, queued_padding(raw.len));
    return (!resolver->options.tap || tap_sample(resolver, record, chain, error)) &&
           (batch->len < BATCH_SIZE || spool_put(resolver->queue, batch, error));
}

static bool wants_frames(const struct resolver_options *options, const struct event *event)
{
    if (options->frames != FRAMES_USUAL)
        return options->frames == FRAMES_ALWAYS;
    return event->attr.type != PERF_TYPE_TRACEPOINT ||
           event->attr.sample_type & PERF_SAMPLE_CALLCHAIN ||
           str_starts(str_from(event->name), STR(EVENT_FUNCTION_PREFIX));
}

static bool take_sample(struct resolver *resolver, const struct record *record, struct error *error)
{
    struct thread *thread = tasks_thread(&resolver->tasks, record->pid, record->tid);
    if (wants_frames(&resolver->options, record->event))
        walker_walk(resolver->walker, record, thread->process, &resolver->chain);
    else
        resolver->chain = (struct chain){
            .locations = {resolver->chain.locations.items, 0, resolver->chain.locations.capacity}};
    if (!record->event->starts_wait)
        return queue_sample(resolver, record, thread->comm, &resolver->chain, error);
    if (!thread->exit_time_ns)
        waits_begin(&resolver->waits, record, thread->comm, &resolver->chain);
    return true;
}

/* The kernel leaves the build id out when its page is not in memory, and /proc never has it. */
static bool tap_user_map(struct resolver *resolver, const struct record *record,
                         struct error *error)
{
    struct record identified = *record;
    if (record->map.is_code && !record->map.build_id.len)
        identified.map.build_id = objects_probe_build_id(&resolver->objects, record);
    return tap(resolver, &identified, error);
}

static bool take_record(struct record_sink *sink, const struct record *record, struct error *error)
{
    struct resolver *resolver = (struct resolver *)sink;
    struct queued loss = {.time_ns = record->time_ns, .period = record->lost, .cpu = record->cpu};
    if (!waits_update(&resolver->waits, record, error))
        return false;
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        return take_sample(resolver, record, error);
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        if (record_cpu_mode(record) == PERF_RECORD_MISC_KERNEL) {
            objects_map_kernel(&resolver->objects, record);
            break;
        }
        tasks_update(&resolver->tasks, record);
        return !resolver->options.tap || tap_user_map(resolver, record, error);
    case PERF_RECORD_KSYMBOL:
        objects_map_kernel(&resolver->objects, record);
        break;
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        tasks_update(&resolver->tasks, record);
        break;
    case RECORD_BUILD_ID:
        objects_list_build_id(&resolver->objects, &record->map);
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        buffer_add(&resolver->batch, &loss, sizeof loss);
        break;
    case PERF_RECORD_THROTTLE:
        resolver->throttles++;
        break;
    default:
        break;
    }
    return tap(resolver, record, error);
}

static bool pass_on(struct record_sink *sink, struct error *error)
{
    struct resolver *resolver = (struct resolver *)sink;
    struct record_sink *next = resolver->options.tap;
    return spool_put(resolver->queue, &resolver->batch, error) &&
           (!next || next->idle(next, error));
}

struct resolver *resolver_create(const struct resolver_options *options, struct error *error)
{
    struct resolver *resolver = memory_new(struct resolver);
    resolver->sink = (struct record_sink){take_record, pass_on};
    resolver->options = *options;
    resolver->objects.search = &resolver->options.search;
    resolver->tasks.objects = &resolver->objects;
    resolver->waits = (struct waits){.include_preemption = options->waits_include_preemption,
                                     .emit = queue_sample,
                                     .context = resolver};
    resolver->walker = walker_create(&resolver->tasks, options->arch, options->judge_chains);
    resolver->queue =
        spool_create(QUEUE_IN_MEMORY, options->search.live ? SPOOL_SPILL : SPOOL_WAIT);
    resolver->namer = namer_create(&resolver->options);

    int errnum = pthread_create(&resolver->thread, NULL, run_namer, resolver);
    resolver->thread_is_running = errnum == 0;
    if (errnum) {
        error_set(error, errnum, "cannot start a thread");
        resolver_destroy(resolver);
        return NULL;
    }
    return resolver;
}

static void join_namer(struct resolver *resolver)
{
    spool_close(resolver->queue);
    if (resolver->thread_is_running)
        pthread_join(resolver->thread, NULL);
    resolver->thread_is_running = false;
}

void resolver_destroy(struct resolver *resolver)
{
    if (!resolver)
        return;
    join_namer(resolver);
    namer_destroy(resolver->namer);
    spool_destroy(resolver->queue);
    buffer_deinit(&resolver->batch);
    buffer_deinit(&resolver->encoded_chain);
    array_deinit(&resolver->chain.locations);
    walker_destroy(resolver->walker);
    waits_deinit(&resolver->waits);
    tasks_deinit(&resolver->tasks);
    objects_deinit(&resolver->objects);
    free(resolver);
}

struct record_sink *resolver_sink(struct resolver *resolver)
{
    return &resolver->sink;
}

bool resolver_finish(struct resolver *resolver, struct stream_totals *totals, struct error *error)
{
    bool queued = spool_put(resolver->queue, &resolver->batch, error);
    join_namer(resolver);
    if (queued && !resolver->named_all)
        *error = resolver->error;
    *totals = resolver->totals;
    if (resolver->throttles)
        notice(resolver->options.search.notices,
               "the kernel paused sampling %" PRIu64
               " times to limit its load, so busy moments weigh "
               "too little; record with a lower -F or a larger -c",
               resolver->throttles);
    return queued && resolver->named_all;
}
