#include "profile/fold.h"

#include "profile/event_choice.h"
#include "profile/idle_filter.h"
#include "profile/sample_times.h"
#include "profile/stack_namer.h"

#include <pthread.h>
#include <sys/param.h>

/* A thread keeps this many distinct stacks to itself, or one for each of its names if that is more.
 */
#define MOST_STACKS_IN_A_PART 65536

/* Once threads share the samples, their stacks come together here. */
struct pool {
    pthread_mutex_t lock;
    struct stacks stacks;
};

struct fold {
    struct sample_sink sink;
    const struct fold_options *options;
    struct stack_namer namer;
    struct stacks stacks;
    ARRAY(struct fold *) parts;
    struct pool *pool; /* NULL until there is a part; the whole owns it */

    struct event_choice events;
    uint64_t samples;
    weight_t total;
    unsigned fields; /* that any sample had */
    struct sample_times times;
    struct idle_filter idle;
    uint32_t latest_stack;
    int32_t latest_tid;
    uint64_t turns; /* changes of thread; counted only if ordered, and with no timeline */
};

static void take_folded(void *context, const struct weighted_stack *weighted)
{
    struct fold *fold = context;
    struct stack stack = stack_namer_take_folded(&fold->namer, weighted);
    fold->latest_stack = stacks_add(&fold->stacks, stack, weighted->weight);
}

static uint32_t id_of_latest(void *context)
{
    const struct fold *fold = context;
    return fold->latest_stack;
}

static void forget_samples(struct fold *fold)
{
    stacks_clear(&fold->stacks);
    sample_times_clear(&fold->times);
    idle_filter_clear(&fold->idle);
    fold->samples = fold->turns = 0;
    fold->total = 0;
    fold->namer.has_wakers = false;
}

static void count_turn(struct fold *fold, const struct sample *sample)
{
    fold->turns += (sample->fields & FIELD_TID) && sample->tid != fold->latest_tid;
    fold->latest_tid = sample->tid;
}

static void move_to_pool(struct fold *fold)
{
    pthread_mutex_lock(&fold->pool->lock);
    stacks_add_all(&fold->pool->stacks, &fold->stacks);
    pthread_mutex_unlock(&fold->pool->lock);
    stacks_clear(&fold->stacks);
}

static bool has_too_many_stacks(const struct stacks *stacks)
{
    return stacks_count(stacks) >= MAX(MOST_STACKS_IN_A_PART, interner_count(&stacks->names));
}

static void add_sample(void *context, const struct sample *sample, struct stack stack)
{
    struct fold *fold = context;
    weight_t weight = weight_of(fold->options->count ? 1 : sample_weight(sample));
    fold->latest_stack = stacks_add(&fold->stacks, stack, weight);
    if (fold->options->timeline)
        sample_times_add(&fold->times, sample, fold->latest_stack, fold->options->count);
    else if (fold->options->ordered)
        count_turn(fold, sample);
    fold->samples++;
    fold->total += weight;
    fold->fields |= sample->fields;
}

static bool take_sample(struct sample_sink *sink, const struct sample *sample, struct error *error)
{
    struct fold *fold = (struct fold *)sink;
    enum event_verdict verdict = event_choice_judge(&fold->events, sample->event);
    if (verdict == EVENT_LEFT_OUT)
        return true;
    if (verdict == EVENT_CHOSEN_INSTEAD)
        forget_samples(fold);

    struct stack stack = stack_namer_take_sample(&fold->namer, sample);
    if (fold->options->no_idle)
        return idle_filter_add(&fold->idle, sample, stack, error);
    add_sample(fold, sample, stack);
    if (fold->pool && has_too_many_stacks(&fold->stacks))
        move_to_pool(fold);
    return true;
}

static void take_comment(struct sample_sink *sink, struct str line)
{
    struct fold *fold = (struct fold *)sink;
    if (fold->options->no_idle)
        idle_filter_take_comment(&fold->idle, line);
    comments_follow_clock(line, &fold->times.clock);
}

static bool needs_order(const struct fold_options *options)
{
    return options->ordered || options->timeline || options->no_idle;
}

static struct sample_sink *fork_part(struct sample_sink *sink)
{
    struct fold *fold = (struct fold *)sink;
    if (needs_order(fold->options) || !event_choice_is_final(&fold->events))
        return NULL;
    if (!fold->pool) {
        fold->pool = memory_new(struct pool);
        *fold->pool = (struct pool){PTHREAD_MUTEX_INITIALIZER, {.packed = true}};
    }
    struct fold *part = fold_create(fold->options);
    part->pool = fold->pool;
    event_choice_init_copy(&part->events, &fold->events);
    array_push(&fold->parts, part);
    return fold_sink(part, fold->namer.info);
}

struct fold *fold_create(const struct fold_options *options)
{
    struct fold *fold = memory_new(struct fold);
    fold->sink = (struct sample_sink){
        .sample = take_sample,
        .comment = needs_order(options) ? take_comment : NULL,
        .fork = fork_part,
        .ignores_addresses = !options->naming.addresses,
    };
    fold->options = options;
    fold->namer = (struct stack_namer){options, &fold->stacks.names};
    fold->idle = (struct idle_filter){add_sample, fold};
    fold->stacks.ordered = options->ordered;
    fold->stacks.packed = true;
    fold->events.wanted = options->event;
    return fold;
}

static void destroy_one(struct fold *fold)
{
    stacks_deinit(&fold->stacks);
    sample_times_clear(&fold->times);
    idle_filter_clear(&fold->idle);
    array_deinit(&fold->parts);
    event_choice_deinit(&fold->events);
    stack_namer_deinit(&fold->namer);
    free(fold);
}

void fold_destroy(struct fold *fold)
{
    if (!fold)
        return;
    array_each (part, &fold->parts)
        destroy_one(*part);
    if (fold->pool)
        stacks_deinit(&fold->pool->stacks);
    free(fold->pool);
    destroy_one(fold);
}

struct sample_sink *fold_sink(struct fold *fold, const struct stream_info *info)
{
    fold->namer.info = info;
    return &fold->sink;
}

struct stack_sink fold_stack_sink(struct fold *fold)
{
    return (struct stack_sink){&fold->stacks.names, take_folded, fold, .takes_lines = true,
                               .id_of_latest = fold->options->timeline ? id_of_latest : NULL};
}

void fold_gather(struct fold *fold)
{
    array_each (item, &fold->parts) {
        struct fold *part = *item;
        move_to_pool(part);
        event_choice_add_tallies(&fold->events, &part->events);
        fold->samples += part->samples;
        fold->total += part->total;
        fold->fields |= part->fields;
        fold->namer.has_srcline |= part->namer.has_srcline;
        fold->namer.has_wakers |= part->namer.has_wakers;
        destroy_one(part);
    }
    fold->parts.count = 0;
    if (fold->pool)
        move_to_pool(fold);
    idle_filter_end_input(&fold->idle);
    fold->times.clock = (struct clock_reference){0};
}

/* In time order, the samples of threads that run at once make a flame chart of stripes. */
static bool threads_take_turns(const struct fold *fold)
{
    const uint64_t fewest_turns = 20, most_samples_in_a_turn = 20;
    return fold->turns >= fewest_turns && fold->turns * most_samples_in_a_turn >= fold->samples;
}

bool fold_finish_samples(struct fold *fold, struct profile_summary *summary, struct error *error)
{
    const struct fold_options *options = fold->options;
    fold_gather(fold);
    stacks_end_adding(fold->pool ? &fold->pool->stacks : &fold->stacks);
    if (!event_choice_report(&fold->events, "--event-filter", options->notices, error) ||
        (options->no_idle && !idle_filter_report(&fold->idle, options->notices, error)))
        return false;
    if ((options->naming.pid || options->naming.tid) && !(fold->fields & FIELD_PID))
        notice(options->notices,
               "the input has no process ids; pscript and perf script print them with -F +pid");
    if (options->naming.srcline && !fold->namer.has_srcline)
        notice(options->notices,
               "the samples have no source lines; print them with pscript -F +srcline");
    if (threads_take_turns(fold))
        notice(options->notices, "several threads take turns in this order; for a flame chart with "
                                 "a lane for each, add --timeline");

    summary->timeline = sample_times_finish(&fold->times, options->notices);

    struct measure *measure = &summary->measure;
    *measure = (struct measure){0};
    if (fold->namer.info->producer) {
        const char *event = buffer_cstr(&fold->events.name);
        bool counted = options->count || !(fold->fields & FIELD_PERIOD);
        measure_init(measure, fold->namer.info->command, event,
                     counted ? UNIT_SAMPLES : event_name_unit(str_from(event)),
                     weight_value(fold->total) / (double)fold->samples);
        measure->has_lines = fold->namer.info->lines;
        measure->has_wakers = fold->namer.has_wakers;
    }
    return true;
}

const struct stacks *fold_stacks(const struct fold *fold)
{
    return fold->pool ? &fold->pool->stacks : &fold->stacks;
}
