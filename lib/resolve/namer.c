#include "resolve/namer.h"

#include "base/spool.h"
#include "event/syscall_text.h"
#include "process/jit_files.h"
#include "resolve/quality.h"

#define HELD_IN_MEMORY (4 * MIB)
#define HELD_BATCH_SIZE (256 * KIB)

struct namer {
    const struct resolver_options *options;
    struct sites *sites;
    struct quality quality;
    uint64_t first_time_ns, last_time_ns;
    const struct object *kernel;
    bool has_met_kernel;
    ARRAY(struct frame *) frames;
    struct buffer trace;

    bool may_hold;
    struct table holding; /* the indexes of JIT objects whose samples are being held */
    struct buffer held_batch;
    struct spool *held;
};

static const char *find_kernel_function(void *context, uint64_t *address)
{
    struct namer *namer = context;
    return namer->kernel ? sites_kernel_function(namer->sites, namer->kernel, address) : NULL;
}

struct namer *namer_create(const struct resolver_options *options)
{
    struct namer *namer = memory_new(struct namer);
    namer->options = options;
    namer->sites = sites_create(&options->search, &options->names);
    namer->may_hold = options->holding != HOLD_NONE;
    namer->held = spool_create(HELD_IN_MEMORY, SPOOL_SPILL);
    if (options->tracepoints)
        tracepoints_set_symbols(options->tracepoints, find_kernel_function, namer);
    return namer;
}

void namer_destroy(struct namer *namer)
{
    if (!namer)
        return;
    sites_destroy(namer->sites);
    quality_deinit(&namer->quality);
    array_deinit(&namer->frames);
    buffer_deinit(&namer->trace);
    table_deinit(&namer->holding);
    buffer_deinit(&namer->held_batch);
    spool_destroy(namer->held);
    free(namer);
}

/* Once one sample of a process is held, so are its later JIT samples, to keep them in order. */
static bool must_hold(struct namer *namer, const struct queued *queued)
{
    for (size_t i = 0; i < queued->location_count; i++) {
        const struct object *object = queued->locations[i].object;
        if (!object || object->kind != OBJECT_JIT)
            continue;
        if (namer->options->holding == HOLD_ANNOUNCED && !object->jit->writes_at_exit)
            return false;
        if (table_get(&namer->holding, object->index).number ||
            !sites_find(namer->sites, &queued->locations[i], queued->has_callers, queued->time_ns)
                 ->named) {
            table_put(&namer->holding, object->index, TABLE_NUMBER(true));
            return true;
        }
    }
    return false;
}

static void name_frames(struct namer *namer, const struct queued *queued)
{
    struct stream_totals *totals = &namer->quality.totals;
    namer->frames.count = 0;
    for (size_t i = 0; i < queued->location_count; i++) {
        struct site *site =
            sites_find(namer->sites, &queued->locations[i], queued->has_callers, queued->time_ns);
        for (size_t frame = 0; frame < site->count; frame++)
            array_push(&namer->frames, &site->frames[frame]);
        totals->frames++;
        totals->named_frames += site->named;
        if (!site->named)
            quality_blame_unnamed(&namer->quality, site->location.object);
    }
    if (queued->has_callers)
        quality_count_stack(&namer->quality, queued);
    if (queued->end != WALK_ROOT)
        array_push(&namer->frames, sites_truncation(namer->sites));
}

static void choose_fields(struct sample *sample, const struct queued *queued, unsigned extra)
{
    const struct perf_event_attr *attr = &queued->event->attr;
    sample->fields = FIELD_PERIOD | FIELD_EVENT | FIELDS_OF_FRAME;
    if (attr->sample_type & PERF_SAMPLE_TID)
        sample->fields |= FIELD_COMM | FIELD_PID | FIELD_TID;
    if (attr->sample_type & PERF_SAMPLE_CPU)
        sample->fields |= FIELD_CPU;
    if (attr->sample_type & PERF_SAMPLE_TIME)
        sample->fields |= FIELD_TIME;

    unsigned unusual = FIELD_PID | FIELD_SRCLINE;
    if (attr->type == PERF_TYPE_TRACEPOINT) {
        sample->fields |= FIELD_TRACE;
        unusual |= FIELD_PERIOD | (queued->has_callers || queued->location_count ? 0 : FIELD_IP);
    }
    sample->usual_fields = (sample->fields & ~unusual) | extra;
}

static bool deliver(struct namer *namer, const struct queued *queued, struct error *error)
{
    const struct resolver_options *options = namer->options;
    const struct perf_event_attr *attr = &queued->event->attr;
    namer->kernel = queued->kernel;
    namer->quality.totals.samples++;
    if (queued->time_ns > namer->last_time_ns)
        namer->last_time_ns = queued->time_ns;
    if (!namer->first_time_ns)
        namer->first_time_ns = queued->time_ns;
    name_frames(namer, queued);
    if (!options->sink)
        return true;

    struct sample sample = {
        .comm = str_from(queued->comm),
        .pid = queued->pid,
        .tid = queued->tid,
        .cpu = (uint32_t)queued->cpu,
        .time_ns = queued->time_ns,
        .time_is_precise = options->precise_times,
        .period = queued->period,
        .event = str_from(queued->event->name),
        .has_chain = queued->has_callers,
        .frames = namer->frames.items,
        .depth = namer->frames.count,
        .memo_arena = sites_arena(namer->sites),
    };
    choose_fields(&sample, queued, options->extra_fields);
    if (syscall_text_render(&namer->trace, queued->event->name, queued_raw(queued)))
        sample.trace = buffer_str(&namer->trace);
    else if (attr->type == PERF_TYPE_TRACEPOINT && options->tracepoints)
        sample.trace = tracepoints_render(options->tracepoints, attr->config, queued_raw(queued));
    return options->sink->sample(options->sink, &sample, error);
}

static bool take_one(struct namer *namer, const struct queued *queued, struct error *error)
{
    struct sample_sink *sink = namer->options->sink;
    if (!queued->event) {
        namer->quality.totals.lost += queued->period;
        if (sink && sink->loss)
            sink->loss(sink, &(struct loss){queued->time_ns, queued->cpu, queued->period});
        return true;
    }
    if (!namer->may_hold || !must_hold(namer, queued))
        return deliver(namer, queued, error);
    buffer_add(&namer->held_batch, queued, queued_size(queued));
    return namer->held_batch.len < HELD_BATCH_SIZE ||
           spool_put(namer->held, &namer->held_batch, error);
}

static bool is_in(const struct location *location, enum object_kind kind)
{
    return location->object && location->object->kind == kind;
}

/* The kernel takes as long to list its symbols as libc's debug info to load, so do both at once. */
static void read_ahead(struct namer *namer, struct str batch)
{
    queued_each (queued, batch) {
        if (queued->location_count && is_in(queued->locations, OBJECT_KERNEL)) {
            sites_expect_kernel(namer->sites, queued->locations[0].object);
            namer->has_met_kernel = true;
        }
        for (size_t i = 0; namer->has_met_kernel && i < queued->location_count; i++)
            if (is_in(&queued->locations[i], OBJECT_FILE))
                sites_find(namer->sites, &queued->locations[i], queued->has_callers,
                           queued->time_ns);
    }
}

bool namer_take_batch(struct namer *namer, struct str batch, struct error *error)
{
    sites_begin_batch(namer->sites);
    if (!namer->has_met_kernel)
        read_ahead(namer, batch);
    queued_each (queued, batch)
        if (!take_one(namer, queued, error))
            return false;
    return true;
}

bool namer_finish(struct namer *namer, struct stream_totals *totals, struct error *error)
{
    namer->may_hold = false;
    if (!spool_put(namer->held, &namer->held_batch, error))
        return false;
    spool_close(namer->held);
    do
        if (!spool_take(namer->held, &namer->held_batch, error) ||
            !namer_take_batch(namer, buffer_str(&namer->held_batch), error))
            return false;
    while (namer->held_batch.len);

    quality_report(&namer->quality, namer->sites, namer->options->search.notices);
    *totals = namer->quality.totals;
    totals->duration_ns = namer->last_time_ns - namer->first_time_ns;
    return true;
}
