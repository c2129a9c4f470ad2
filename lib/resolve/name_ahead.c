#include "resolve/name_ahead.h"

#include "base/crew.h"
#include "resolve/holding.h"
#include "resolve/queued_sample.h"

/* Of one worker's text for a batch. Only huge names reach it. */
#define MOST_TEXT (32 * MIB)
enum {
    SAMPLES_IN_STEP = 16
};

enum progress {
    LEFT_TO_ITS_TURN,
    LACKS_SITES,
    DRAFTED,
};

/* Items in one of a worker's arrays, which may move until all are done. */
struct slice {
    size_t first, count;
};

/* An array that has never had an item has no address. */
#define slice_start(items, slice) ((slice).count ? (items) + (slice).first : NULL)

struct planned {
    const struct queued *sample;
    enum progress progress;
    unsigned worker;
    struct slice frames, text, unnamed, lacking;
};

struct name_worker {
    _Alignas(CACHE_LINE_SIZE) ARRAY(struct frame *) frames;
    struct buffer text, last_text; /* the sink may still be writing that of the last batch */
    ARRAY(struct unnamed_frames) unnamed;
    ARRAY(const struct location *) lacking;
};

struct name_ahead {
    const struct resolver_options *options;
    struct sites *sites;
    const struct quality *quality;
    struct crew *crew;
    struct name_worker *workers;

    ARRAY(struct planned) plan;
    size_t turn;
    ARRAY(struct planned *) round;
};

struct name_ahead *name_ahead_create(const struct resolver_options *options, struct sites *sites,
                                     const struct quality *quality)
{
    struct crew *crew = crew_create(options->workers, "name");
    if (!crew)
        return NULL;
    struct name_ahead *ahead = memory_new(struct name_ahead);
    *ahead = (struct name_ahead){options, sites, quality, crew,
                                 memory_in_own_lines(options->workers, sizeof *ahead->workers)};
    return ahead;
}

void name_ahead_destroy(struct name_ahead *ahead)
{
    if (!ahead)
        return;
    crew_destroy(ahead->crew);
    for (unsigned i = 0; i < ahead->options->workers; i++) {
        struct name_worker *worker = &ahead->workers[i];
        array_deinit(&worker->frames);
        buffer_deinit(&worker->text);
        buffer_deinit(&worker->last_text);
        array_deinit(&worker->unnamed);
        array_deinit(&worker->lacking);
    }
    free(ahead->workers);
    array_deinit(&ahead->plan);
    array_deinit(&ahead->round);
    free(ahead);
}

static void add_unnamed(struct name_worker *worker, size_t first, struct unnamed_frames added)
{
    for (size_t i = first; i < worker->unnamed.count; i++) {
        struct unnamed_frames *known = &worker->unnamed.items[i];
        if (known->cause == added.cause && known->object == added.object) {
            known->count += added.count;
            return;
        }
    }
    array_push(&worker->unnamed, added);
}

/* Most sites are leaves that are sampled a few times, so it is cheaper to print those anew. */
static bool needs_memos(const struct site *site, const struct location *location)
{
    return !site->was_drafted && !location->is_leaf;
}

/* False if the JIT's files are still to be read, or the sample may have to wait for a name. */
static bool identify_jit(const struct name_ahead *ahead, const struct queued *sample,
                         const struct location *location, struct jit_identity *jit)
{
    return places_peek_jit(ahead->quality->places, location, sample->time_ns, jit) &&
           (jit->serial || !holding_may_wait_for(ahead->options->holding, location->object));
}

static enum progress find_frames(const struct name_ahead *ahead, struct name_worker *worker,
                                 const struct planned *planned)
{
    const struct queued *sample = planned->sample;
    size_t text_size = 0;
    for (size_t i = 0; i < sample->location_count; i++) {
        const struct location *location = &sample->locations[i];
        struct jit_identity jit = {0};
        if (location_is_tallied(ahead->options, location))
            continue;
        if (location_is_in(location, OBJECT_JIT) && !identify_jit(ahead, sample, location, &jit))
            return LEFT_TO_ITS_TURN;
        struct site *site = sites_peek(ahead->sites, location, jit);
        if (!site || needs_memos(site, location)) {
            array_push(&worker->lacking, location);
            continue;
        }
        text_size += site->text_size;
        for (size_t frame = 0; frame < site->count; frame++)
            array_push(&worker->frames, &site->frames[frame]);
        if (!site_has_name(site))
            add_unnamed(worker, planned->unnamed.first,
                        quality_explain_site(ahead->quality, sample, location, site));
        if (!sample_has_room(ahead->options, i + 1, worker->frames.count - planned->frames.first,
                             text_size))
            return LEFT_TO_ITS_TURN;
    }
    if (sample->end != WALK_ROOT)
        array_push(&worker->frames, sites_truncation(ahead->sites));
    return worker->lacking.count > planned->lacking.first ? LACKS_SITES : DRAFTED;
}

static void print_draft(const struct name_ahead *ahead, const struct queued *queued,
                        struct frame **frames, size_t depth, struct draft_output output)
{
    const struct sample_sink *sink = ahead->options->sink;
    if (!sink || !sink->draft)
        return;
    struct sample sample = queued_to_sample(queued, ahead->options);
    sample.frames = frames;
    sample.depth = depth;
    sink->draft(sink, &sample, output);
}

static void draft_one(const struct name_ahead *ahead, unsigned index, struct planned *planned)
{
    struct name_worker *worker = &ahead->workers[index];
    *planned = (struct planned){planned->sample,
                                .worker = index,
                                .frames.first = worker->frames.count,
                                .text.first = worker->text.len,
                                .unnamed.first = worker->unnamed.count,
                                .lacking.first = worker->lacking.count};
    if (worker->text.len > MOST_TEXT)
        return;
    planned->progress = find_frames(ahead, worker, planned);
    planned->lacking.count = worker->lacking.count - planned->lacking.first;
    if (planned->progress != DRAFTED) {
        worker->frames.count = planned->frames.first;
        worker->unnamed.count = planned->unnamed.first;
        return;
    }
    planned->frames.count = worker->frames.count - planned->frames.first;
    planned->unnamed.count = worker->unnamed.count - planned->unnamed.first;
    print_draft(ahead, planned->sample, slice_start(worker->frames.items, planned->frames),
                planned->frames.count, (struct draft_output){&worker->text});
    planned->text.count = worker->text.len - planned->text.first;
}

static void draft_some(void *context, unsigned worker, size_t first, size_t end)
{
    const struct name_ahead *ahead = context;
    for (size_t i = first; i < end; i++)
        draft_one(ahead, worker, ahead->round.items[i]);
}

static void run_round(struct name_ahead *ahead)
{
    ahead->round.count = 0;
    array_each (planned, &ahead->plan)
        if (planned->progress == LACKS_SITES)
            array_push(&ahead->round, planned);
    crew_run(ahead->crew,
             &(struct crew_job){draft_some, ahead, ahead->round.count, SAMPLES_IN_STEP});
}

/* A draft of each new frame alone leaves the sink's memo in it, which workers may not write. */
static void make_sites(struct name_ahead *ahead, const struct planned *planned)
{
    const struct name_worker *worker = &ahead->workers[planned->worker];
    const struct queued *sample = planned->sample;
    SCOPED_BUFFER(unused);
    for (size_t i = 0; i < planned->lacking.count; i++) {
        const struct location *location = worker->lacking.items[planned->lacking.first + i];
        struct site *site = sites_find(ahead->sites, location, true, sample->time_ns);
        if (!needs_memos(site, location))
            continue;
        for (size_t each = 0; each < site->count; each++) {
            struct frame *frame = &site->frames[each];
            unused.len = 0;
            print_draft(ahead, sample, &frame, 1, (struct draft_output){&unused, true});
        }
        site->was_drafted = true;
    }
}

/* So that what is said about files comes in the order of the samples. */
static void meet_new_files(struct name_ahead *ahead, const struct queued *sample)
{
    for (size_t i = 0; i < sample->location_count; i++) {
        const struct location *location = &sample->locations[i];
        if (location_is_in(location, OBJECT_FILE) && !location->object->places)
            sites_find(ahead->sites, location, true, sample->time_ns);
    }
}

static bool stands_alone(const struct queued *sample, const struct queued *before)
{
    return sample->kind == QUEUED_SAMPLE && sample->has_callers && !sample->is_unsampled &&
           sample->event->attr.type != PERF_TYPE_TRACEPOINT && !sample->event->is_from_trace &&
           !(before && before->kind == QUEUED_WAKER);
}

void name_ahead_batch(struct name_ahead *ahead, struct str batch)
{
    ahead->plan.count = ahead->turn = 0;
    for (unsigned i = 0; i < ahead->options->workers; i++) {
        struct name_worker *worker = &ahead->workers[i];
        worker->frames.count = worker->unnamed.count = worker->lacking.count = 0;
        buffer_swap(&worker->text, &worker->last_text);
        worker->text.len = 0;
    }
    const struct queued *before = NULL;
    queued_each (queued, batch) {
        if (stands_alone(queued, before))
            array_push(&ahead->plan, (struct planned){queued, LACKS_SITES});
        before = queued;
    }
    run_round(ahead);
    array_each (planned, &ahead->plan) {
        if (planned->progress == LACKS_SITES)
            make_sites(ahead, planned);
        else if (planned->progress == LEFT_TO_ITS_TURN)
            meet_new_files(ahead, planned->sample);
    }
    run_round(ahead);
}

bool name_ahead_take(struct name_ahead *ahead, const struct queued *sample, struct draft *draft)
{
    if (ahead->turn == ahead->plan.count || ahead->plan.items[ahead->turn].sample != sample)
        return false;
    const struct planned *planned = &ahead->plan.items[ahead->turn++];
    const struct name_worker *worker = &ahead->workers[planned->worker];
    if (planned->progress != DRAFTED)
        return false;
    *draft = (struct draft){slice_start(worker->frames.items, planned->frames),
                            planned->frames.count,
                            {slice_start(worker->text.bytes, planned->text), planned->text.count},
                            slice_start(worker->unnamed.items, planned->unnamed),
                            planned->unnamed.count};
    return true;
}
