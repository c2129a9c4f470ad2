#include "resolve/namer.h"

#include "event/syscall_text.h"
#include "resolve/holding.h"
#include "resolve/jit_hits.h"
#include "resolve/name_ahead.h"
#include "resolve/queued_sample.h"
#include "resolve/waker_frames.h"
#include "samples/event_name.h"

#include <inttypes.h>
#include <sys/param.h>

/* Each thread has a heap of its own, which would keep all that the thread has ever had at once. */
#define GIVE_BACK_EVERY_NS (5 * NS_PER_S)

struct namer {
    const struct resolver_options *options;
    struct queue *queue;
    struct name_log log;
    struct places *places;
    struct sites *sites;
    struct holding holding;
    struct jit_hits jit_hits;
    struct quality quality;
    struct name_ahead *ahead; /* NULL with no workers */
    uint64_t first_time_ns, last_time_ns;
    uint64_t dropped;
    uint64_t gave_back_ns;
    struct object *kernel; /* of the sample in hand */
    bool has_met_kernel;
    const struct queued *waker; /* of the sample that comes next, or NULL */
    ARRAY(struct frame *) frames;
    size_t text_size;           /* of their names */
    const struct frame *target; /* NULL unless the sample is a branch */
    struct frame waker_frame, unsampled_frame;
    struct buffer trace;
};

static const char *find_kernel_function(void *context, uint64_t *address)
{
    struct namer *namer = context;
    struct location location = {namer->kernel, *address, *address, .in_kernel = true};
    const struct site *site = sites_find(namer->sites, &location, true, 0);
    const struct frame *host = &site->frames[site->count - 1];
    if (!site->named)
        return NULL;
    *address -= host->offset;
    return host->symbol.ptr;
}

struct namer *namer_create(const struct resolver_options *options, struct queue *queue)
{
    struct namer *namer = memory_new(struct namer);
    namer->options = options;
    namer->places = places_create(&(struct places_options){&options->search, options->names,
                                                           options->name_tap ? &namer->log : NULL});
    namer->sites = sites_create(namer->places, &options->names, options->workers);
    namer->queue = queue;
    namer->unsampled_frame =
        (struct frame){.symbol = STR(NAME_UNSAMPLED), .object = STR(NAME_UNKNOWN)};
    namer->holding = (struct holding){options, namer->places, queue};
    namer->quality = (struct quality){&options->search, namer->places, options->shortfalls};
    namer->jit_hits = (struct jit_hits){namer->places, namer->sites, &namer->quality};
    namer->ahead = name_ahead_create(options, namer->sites, &namer->quality);
    if (options->tracepoints)
        tracepoints_set_symbols(options->tracepoints, find_kernel_function, namer);
    return namer;
}

void namer_destroy(struct namer *namer)
{
    if (!namer)
        return;
    name_ahead_destroy(namer->ahead);
    jit_hits_deinit(&namer->jit_hits);
    sites_destroy(namer->sites);
    places_destroy(namer->places);
    name_log_deinit(&namer->log);
    array_deinit(&namer->frames);
    buffer_deinit(&namer->trace);
    free(namer);
}

/* Adds to the sample's frames. Only a sample's own stack counts as whole or not. */
static void name_chain(struct namer *namer, const struct queued *queued)
{
    struct stream_totals *totals = &namer->quality.totals;
    bool is_own = queued->kind == QUEUED_SAMPLE;
    for (size_t i = 0; i < queued->location_count; i++) {
        const struct location *location = &queued->locations[i];
        if (location_is_tallied(namer->options, location)) {
            jit_hits_add(&namer->jit_hits, location, queued->time_ns);
            totals->frames++;
            continue;
        }
        struct site *site =
            sites_find(namer->sites, location, queued->has_callers, queued->time_ns);
        namer->text_size += site->text_size;
        if (!sample_has_room(namer->options, i + 1, namer->frames.count + site->count,
                             namer->text_size)) {
            if (is_own)
                quality_count_too_deep(&namer->quality, location);
            array_push(&namer->frames, sites_truncation(namer->sites));
            return;
        }
        for (size_t frame = 0; frame < site->count; frame++)
            array_push(&namer->frames, &site->frames[frame]);
        totals->frames++;
        quality_count_names(&namer->quality, queued, location, site, 1);
    }
    if (queued->has_callers && is_own)
        quality_count_stack(&namer->quality, queued);
    if (queued->end != WALK_ROOT)
        array_push(&namer->frames, sites_truncation(namer->sites));
}

static void name_waker(struct namer *namer, const struct queued *waker)
{
    struct frame *joint = &namer->waker_frame;
    *joint = (struct frame){
        .symbol = str_from(waker->comm), .object = STR(NAME_WAKER), .kind = FRAME_WAKER};
    array_push(&namer->frames, joint);
    size_t first = namer->frames.count;
    name_chain(namer, waker);
    size_t kept = waker_frames_of_interrupt(namer->frames.items + first,
                                            namer->frames.count - first, waker->waking);
    if (kept != SIZE_MAX) {
        joint->symbol = STR(NAME_INTERRUPT);
        namer->frames.count = first + kept;
    }
}

/* An address of 0 is outside the trace, and no frame that lacks a name. */
static struct site *name_branch_end(struct namer *namer, const struct queued *queued, size_t end)
{
    const struct location *location = &queued->locations[end];
    struct site *site = sites_find(namer->sites, location, false, queued->time_ns);
    if (location->address) {
        namer->quality.totals.frames++;
        quality_count_names(&namer->quality, queued, location, site, 1);
    }
    return site;
}

static void name_branch(struct namer *namer, const struct queued *queued)
{
    struct site *source = name_branch_end(namer, queued, 0);
    const struct site *target = name_branch_end(namer, queued, 1);
    for (size_t i = 0; i < source->count; i++)
        array_push(&namer->frames, &source->frames[i]);
    namer->target = &target->frames[target->count - 1];
}

static void name_frames(struct namer *namer, const struct queued *queued)
{
    namer->frames.count = namer->text_size = 0;
    namer->target = NULL;
    if (queued->is_unsampled)
        array_push(&namer->frames, &namer->unsampled_frame);
    else if (event_is_traced_branch(queued->event))
        name_branch(namer, queued);
    else
        name_chain(namer, queued);
    if (namer->waker)
        name_waker(namer, namer->waker);
    namer->waker = NULL;
}

static struct str render_trace(struct namer *namer, const struct queued *queued)
{
    const struct perf_event_attr *attr = &queued->event->attr;
    struct tracepoints *tracepoints = namer->options->tracepoints;
    if (syscall_text_render(&namer->trace, queued->event->name, queued_raw(queued)))
        return buffer_str(&namer->trace);
    return attr->type == PERF_TYPE_TRACEPOINT && tracepoints
               ? tracepoints_render(tracepoints, attr->config, queued_raw(queued))
               : (struct str){0};
}

/* A wait has the time of its end, so a later one may have begun first. */
static void note_start(struct namer *namer, const struct queued *queued)
{
    bool is_wait = event_name_is_interval(str_from(queued->event->name));
    uint64_t start_ns = queued->time_ns - (is_wait ? MIN(queued->period, queued->time_ns) : 0);
    if (!namer->first_time_ns || (is_wait && start_ns < namer->first_time_ns))
        namer->first_time_ns = start_ns;
}

/* Returns how many. */
static size_t tally_jit_frames(struct namer *namer, const struct queued *queued)
{
    size_t count = 0;
    for (size_t i = 0; namer->options->name_tap && i < queued->location_count; i++) {
        if (location_is_tallied(namer->options, &queued->locations[i])) {
            jit_hits_add(&namer->jit_hits, &queued->locations[i], queued->time_ns);
            count++;
        }
    }
    namer->quality.totals.frames += count;
    return count;
}

static void use_draft(struct namer *namer, const struct queued *queued, const struct draft *draft,
                      struct sample *sample)
{
    quality_count_frames(&namer->quality, queued->location_count - tally_jit_frames(namer, queued),
                         draft->unnamed, draft->unnamed_count);
    quality_count_stack(&namer->quality, queued);
    sample->frames = draft->frames;
    sample->depth = draft->depth;
    sample->draft = draft->text;
}

/* `draft` may be NULL. */
static bool deliver(struct namer *namer, const struct queued *queued, const struct draft *draft,
                    struct error *error)
{
    const struct resolver_options *options = namer->options;
    namer->kernel = queued->kernel;
    namer->quality.totals.samples++;
    if (queued->time_ns > namer->last_time_ns)
        namer->last_time_ns = queued->time_ns;
    note_start(namer, queued);
    struct sample sample = queued_to_sample(queued, options);
    if (draft) {
        use_draft(namer, queued, draft, &sample);
    } else {
        name_frames(namer, queued);
        /* Even with no sink, as that finds the names of the kernel's functions in it. */
        sample.trace = render_trace(namer, queued);
        sample.frames = namer->frames.items;
        sample.depth = namer->frames.count;
        sample.target = namer->target;
    }
    return !options->sink || options->sink->sample(options->sink, &sample, error);
}

static void take_loss(struct namer *namer, const struct queued *queued)
{
    struct sample_sink *sink = namer->options->sink;
    struct stream_totals *totals = &namer->quality.totals;
    /* With no sink, the samples are in the recording, and have only gone unexamined. */
    if (queued->kind == QUEUED_DROPPED && !sink) {
        totals->samples += queued->period;
        return;
    }
    totals->lost += queued->period;
    namer->dropped += queued->kind == QUEUED_DROPPED ? queued->period : 0;
    if (sink && sink->loss)
        sink->loss(sink, &(struct loss){queued->time_ns, queued->cpu, queued->period});
}

static void take_gap(struct namer *namer, const struct queued *queued)
{
    struct sample_sink *sink = namer->options->sink;
    if (sink && sink->gap)
        sink->gap(sink, (const void *)queued_raw(queued).ptr);
}

static bool take_sample(struct namer *namer, const struct queued *queued, struct error *error)
{
    const struct resolver_options *options = namer->options;
    struct draft draft;
    if (namer->ahead && name_ahead_take(namer->ahead, queued, &draft))
        return deliver(namer, queued, &draft, error);
    if (queued->kind == QUEUED_WAKER)
        namer->waker = queued;
    return (options->holding == HOLD_NONE || holding_await_names(&namer->holding, queued, error)) &&
           (queued->kind == QUEUED_WAKER || deliver(namer, queued, NULL, error));
}

/* The kernel takes as long to list its symbols as libc's debug info to load, so do both at once. */
static void read_ahead(struct namer *namer, struct str batch)
{
    queued_each (queued, batch) {
        if (queued->location_count && location_is_in(queued->locations, OBJECT_KERNEL)) {
            places_expect_kernel(namer->places, queued->locations[0].object);
            namer->has_met_kernel = true;
        }
    }
    if (!namer->has_met_kernel)
        return;
    /* From the first, so that notices about files come in one order wherever a batch begins. */
    queued_each (queued, batch) {
        for (size_t i = 0; i < queued->location_count; i++)
            if (location_is_in(&queued->locations[i], OBJECT_FILE))
                sites_find(namer->sites, &queued->locations[i], queued->has_callers,
                           queued->time_ns);
    }
}

static void expect_jits(struct namer *namer, struct str batch)
{
    const struct queued *first = (const void *)batch.ptr;
    struct object *object;
    for (size_t i = 0; (object = queue_taken_object(namer->queue, i)); i++)
        if (object->kind == OBJECT_JIT)
            places_expect_jit(namer->places, object, first->time_ns);
}

/* With `is_last`, of this recording. */
static bool pass_on_names(struct namer *namer, bool is_last, struct error *error)
{
    struct name_sink *tap = namer->options->name_tap;
    if (!tap)
        return true;
    jit_hits_settle(&namer->jit_hits, is_last);
    struct str entries = buffer_str(&namer->log.entries);
    namer->log.entries.len = 0;
    return !entries.len || tap->take(tap, entries, error);
}

/* The next file has to carry all its own names. */
static bool take_seam(struct namer *namer, struct error *error)
{
    struct seams *seams = namer->options->seams;
    if (!pass_on_names(namer, true, error))
        return false;
    sites_forget(namer->sites);
    places_restart_log(namer->places);
    return seams->finish_previous(seams, error);
}

static bool take_entries(struct namer *namer, struct str batch, struct error *error)
{
    queued_each (queued, batch) {
        if (queued->kind == QUEUED_LOSS || queued->kind == QUEUED_DROPPED)
            take_loss(namer, queued);
        else if (queued->kind == QUEUED_GAP)
            take_gap(namer, queued);
        else if (!(queued->kind == QUEUED_SEAM ? take_seam(namer, error)
                                               : take_sample(namer, queued, error)))
            return false;
    }
    return true;
}

static void keep_memory_flat(struct namer *namer)
{
    uint64_t elapsed_ns = namer->last_time_ns - namer->first_time_ns;
    sites_set_time(namer->sites, namer->last_time_ns);
    if (elapsed_ns < namer->gave_back_ns + GIVE_BACK_EVERY_NS)
        return;
    namer->gave_back_ns = elapsed_ns;
    memory_give_back();
}

static void end_drafts(struct sample_sink *sink)
{
    if (sink && sink->end_drafts)
        sink->end_drafts(sink);
}

static bool take_batch(struct namer *namer, struct str batch, struct error *error)
{
    if (namer->options->search.live)
        keep_memory_flat(namer);
    sites_look_again(namer->sites);
    expect_jits(namer, batch);
    if (!namer->has_met_kernel)
        read_ahead(namer, batch);
    if (namer->ahead)
        name_ahead_batch(namer->ahead, batch);
    bool ok = take_entries(namer, batch, error);
    end_drafts(namer->options->sink);
    return ok && pass_on_names(namer, !batch.len, error);
}

static bool take_batches(struct namer *namer, struct error *error)
{
    struct sample_sink *sink = namer->options->sink;
    struct str batch;
    do {
        if (sink && sink->idle && queue_is_empty(namer->queue) && !sink->idle(sink, error))
            return false;
        if (!queue_take(namer->queue, &batch, error) || !take_batch(namer, batch, error))
            return false;
    } while (batch.len);
    return true;
}

bool namer_run(struct namer *namer, struct stream_totals *totals, struct error *error)
{
    bool ok = take_batches(namer, error);
    /* A second call has the sink finish with the last drafts, which are about to be freed. */
    end_drafts(namer->options->sink);
    if (!ok)
        return false;

    places_finish(namer->places);
    if (namer->dropped)
        notice(namer->options->search.notices,
               "%" PRIu64 " samples were lost while the output was not being read; record with "
               "-o FILE, which needs no reader",
               namer->dropped);
    *totals = namer->quality.totals;
    totals->duration_ns = namer->last_time_ns - namer->first_time_ns;
    return true;
}
