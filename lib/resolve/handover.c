#include "resolve/handover.h"

#include "runtime/interpreted_places.h"

void handover_deinit(struct handover *handover)
{
    buffer_deinit(&handover->encoded_chain);
}

static bool tap(struct handover *handover, const struct record *record, struct error *error)
{
    struct record_sink *sink = handover->options->tap;
    return !sink || sink->take(sink, record, error);
}

bool handover_map(struct handover *handover, const struct record *record, struct error *error)
{
    const record_maps *applied = tasks_map(handover->tasks, record);
    struct process *process = tasks_find_process(handover->tasks, record->pid);
    struct record corrected = *record;
    array_each (map, applied) {
        const struct mapping *mapping =
            process && map->is_code ? address_space_find(&process->space, map->start) : NULL;
        corrected.map = *map;
        if (mapping && handover->options->interpreted)
            interpreted_processes_map(handover->options->interpreted, &corrected, mapping->object);
        if (!tap(handover, &corrected, error))
            return false;
    }
    return true;
}

/* A recording's reader knows the addresses of interpreted frames by their mapping, like any. */
static bool map_interpreted(struct handover *handover, const struct record *sample,
                            const struct chain *chain, struct error *error)
{
    const struct object *last_seen = NULL;
    array_each (location, &chain->locations) {
        if (location->object == last_seen || !location_is_in(location, OBJECT_INTERPRETED))
            continue;
        last_seen = location->object;
        struct process *process = tasks_thread(handover->tasks, sample->pid, sample->tid)->process;
        struct record mapped = record_beside(sample, PERF_RECORD_MMAP2);
        mapped.map = interpreted_object_map(location->object);
        if (!address_space_find(&process->space, location->address) &&
            !handover_map(handover, &mapped, error))
            return false;
    }
    return true;
}

bool handover_tap(struct handover *handover, const struct record *record, const struct chain *chain,
                  struct error *error)
{
    if (!chain || !handover->options->tap)
        return tap(handover, record, error);
    struct record unwound = *record;
    handover->encoded_chain.len = 0;
    chain_encode(&handover->encoded_chain, chain);
    unwound.sample.chain = buffer_str(&handover->encoded_chain);
    return (!handover->options->interpreted || map_interpreted(handover, record, chain, error)) &&
           tap(handover, &unwound, error);
}

static struct queued make_queued(const struct handover *handover, const struct record *record,
                                 const char *comm, const struct chain *chain)
{
    struct queued queued = {
        .event = record->sample.member ? record->sample.member : record->event,
        .kernel = objects_kernel(handover->tasks->objects),
        .time_ns = record->time_ns,
        .period = record->sample.period,
        .pid = record->pid,
        .tid = record->tid,
        .cpu = record->cpu,
        .location_count = (uint32_t)chain->locations.count,
        .end = (uint8_t)chain->end,
        .held = (uint8_t)chain->held,
        .interpreted = (uint8_t)chain->interpreted,
        .why_missing = (uint8_t)chain->why_missing,
        .has_callers = chain->has_callers,
        .is_unsampled = chain->is_unsampled,
    };
    memcpy(queued.comm, comm, COMM_SIZE);
    return queued;
}

static bool queue_waker(struct handover *handover, const struct record *wait,
                        const struct waker *waker, struct error *error)
{
    struct queued queued = make_queued(handover, wait, waker->comm, &waker->kept.chain);
    queued.kind = QUEUED_WAKER;
    queued.event = waker->event;
    queued.waking = (uint8_t)waker->context;
    return queue_add(handover->queue, &queued, waker->kept.chain.locations.items, NULL, error);
}

bool handover_sample(struct handover *handover, const struct record *record, const char *comm,
                     const struct chain *chain, const struct waker *waker, struct error *error)
{
    struct str raw =
        record->event->attr.type == PERF_TYPE_TRACEPOINT ? record->sample.raw : STR("");
    if (record->event->is_from_trace)
        raw = (struct str){(const char *)&record->sample.traced, sizeof record->sample.traced};
    struct queued queued = make_queued(handover, record, comm, chain);
    queued.raw_size = (uint32_t)raw.len;
    return handover_tap(handover, record, chain, error) &&
           (!waker || queue_waker(handover, record, waker, error)) &&
           queue_add(handover->queue, &queued, chain->locations.items, raw.ptr, error);
}

bool handover_loss(struct handover *handover, const struct record *record, struct error *error)
{
    struct queued loss = {.kind = QUEUED_LOSS,
                          .time_ns = record->time_ns,
                          .period = record->lost,
                          .cpu = record->cpu};
    return queue_add(handover->queue, &loss, NULL, NULL, error) && tap(handover, record, error);
}

bool handover_gap(struct handover *handover, const struct record *record, struct error *error)
{
    struct trace_gap gap = {record->gap.cause,     record->pid,     record->tid,
                            record->cpu,           record->time_ns, record->gap.address,
                            record->gap.is_comment};
    struct queued queued = {.kind = QUEUED_GAP, .time_ns = record->time_ns, .raw_size = sizeof gap};
    return queue_add(handover->queue, &queued, NULL, (const char *)&gap, error);
}

bool handover_flush(struct handover *handover, struct error *error)
{
    struct record_sink *sink = handover->options->tap;
    return queue_flush(handover->queue, error) && (!sink || sink->idle(sink, error));
}
