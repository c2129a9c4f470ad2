#include "profile/fold.h"

#include "profile/event_choice.h"
#include "profile/frame_ids.h"
#include "profile/idle_filter.h"
#include "profile/sample_times.h"
#include "profile/symbol_text.h"
#include "profile/wakers.h"

/* A frame's id is that of its name; or, with this bit, of its several names in `inlinings`. */
#define SEVERAL_NAMES (UINT32_C(1) << 31)

struct fold {
    struct sample_sink sink;
    const struct fold_options *options;
    const struct stream_info *info;
    struct stacks stacks;
    ARRAY(struct fold *) parts;

    struct event_choice events;
    uint64_t samples;
    weight_t total;
    unsigned fields; /* that any sample had */
    bool has_srcline, has_wakers;
    bool names_have_paths;
    struct sample_times times;
    struct idle_filter idle;
    uint32_t latest_stack;
    int32_t latest_tid;
    uint64_t turns; /* changes of thread; counted only if ordered, and with no timeline */

    struct interner inlinings;
    struct buffer name;
    ARRAY(uint32_t) names;  /* of the sample in hand */
    ARRAY(uint32_t) marked; /* by name: the id of that name in a waker's stack, plus one; or 0 */
};

static struct frame frame_of(const struct fold *fold, uint32_t name)
{
    return naming_parse_frame(interner_text(&fold->stacks.names, name), true);
}

static bool is_same_function(const struct fold *fold, uint32_t a, uint32_t b)
{
    if (a == b || !fold->names_have_paths)
        return a == b;
    struct frame first = frame_of(fold, a), second = frame_of(fold, b);
    return first.kind == second.kind && str_equal(first.symbol, second.symbol);
}

static bool is_skip_after(const struct fold *fold, uint32_t name)
{
    struct str text = fold->names_have_paths ? frame_of(fold, name).symbol
                                             : interner_text(&fold->stacks.names, name);
    for (size_t i = 0; i < fold->options->skip_after_count; i++)
        if (naming_is_function(text, str_from(fold->options->skip_after[i])))
            return true;
    return false;
}

/*
 * Applies --skip-after and --recursion to the names in hand from `root` on. With `has_thread` the
 * first of those is the name of a thread, not of a function.
 */
static void shorten_names(struct fold *fold, size_t root, bool has_thread)
{
    const struct fold_options *options = fold->options;
    uint32_t *names = fold->names.items;
    size_t end = fold->names.count;
    if (root == end || !(options->skip_after_count || options->no_recursion))
        return;
    size_t first = options->skip_after_count ? end - 1 : root;
    while (first > root && !is_skip_after(fold, names[first]))
        first--;

    size_t kept = root;
    for (size_t i = first; i < end; i++) {
        /* Of a function's calls to itself the innermost stays, for its line. */
        if (options->no_recursion && i > first && !(has_thread && i == root + 1) &&
            is_same_function(fold, names[i], names[kept - 1]))
            kept--;
        names[kept++] = names[i];
    }
    fold->names.count = kept;
}

/* A line that holds only a weight would be skipped by the next reader. */
static void finish_own_names(struct fold *fold, bool has_thread)
{
    shorten_names(fold, 0, has_thread);
    if (fold->names.count == 1 &&
        !str_trim(interner_text(&fold->stacks.names, fold->names.items[0])).len)
        fold->names.count = 0;
    if (!fold->names.count)
        array_push(&fold->names, intern(&fold->stacks.names, STR(NAME_UNKNOWN)));
}

static uint32_t marked_as_waker(struct fold *fold, uint32_t name)
{
    array_extend_zeroed(&fold->marked, (size_t)name + 1);
    if (!fold->marked.items[name])
        fold->marked.items[name] = wakers_mark(&fold->stacks.names, name) + 1;
    return fold->marked.items[name] - 1;
}

/* Returns where the waker's names will start. They are pushed as any others, root first. */
static size_t begin_waker_names(struct fold *fold)
{
    fold->has_wakers = true;
    array_push(&fold->names, intern(&fold->stacks.names, STR(WAKER_SEPARATOR)));
    return fold->names.count;
}

static void finish_waker_names(struct fold *fold, size_t root, bool has_thread)
{
    shorten_names(fold, root, has_thread);
    uint32_t *names = fold->names.items;
    for (size_t low = root, high = fold->names.count; low < high--; low++) {
        uint32_t outer = marked_as_waker(fold, names[low]);
        names[low] = marked_as_waker(fold, names[high]);
        names[high] = outer;
    }
}

/* Even with --no-comm, it stays if nothing else is known of the waker. */
static bool keeps_waker_thread(const struct fold *fold, size_t frames)
{
    return !fold->options->no_comm || !frames;
}

static struct stack stack_in_hand(const struct fold *fold)
{
    return (struct stack){fold->names.items, fold->names.count};
}

static uint32_t id_of_latest(void *context)
{
    const struct fold *fold = context;
    return fold->latest_stack;
}

static uint32_t rename_folded(struct fold *fold, uint32_t name, bool is_root)
{
    const struct naming *naming = &fold->options->naming;
    if (!naming->merge_threads && !naming->no_templates)
        return name;
    struct str text = interner_text(&fold->stacks.names, name);
    fold->name.len = 0;
    if (is_root && naming->merge_threads)
        naming_add_without_thread_number(&fold->name, text);
    else if (naming->no_templates && str_find_char(text, '<'))
        symbol_add_without_templates(&fold->name, text);
    else
        return name;
    return intern(&fold->stacks.names, buffer_str(&fold->name));
}

static void push_folded_waker(struct fold *fold, struct stack waker)
{
    size_t root = begin_waker_names(fold);
    size_t frames = waker.depth - 1;
    if (keeps_waker_thread(fold, frames)) {
        struct str thread = interner_text(&fold->stacks.names, waker.names[frames]);
        naming_drop_mark(&thread);
        array_push(&fold->names, rename_folded(fold, intern(&fold->stacks.names, thread), true));
    }
    for (size_t i = frames; i-- > 0;)
        array_push(&fold->names, rename_folded(fold, waker.names[i], false));
    finish_waker_names(fold, root, false);
}

static void take_folded(void *context, const struct weighted_stack *weighted)
{
    struct fold *fold = context;
    struct stack stack = weighted->stack;
    size_t own = wakers_own_depth(&fold->stacks.names, stack);
    fold->names_have_paths = weighted->has_lines;
    fold->names.count = 0;
    for (size_t i = fold->options->no_comm; i < own; i++)
        array_push(&fold->names, rename_folded(fold, stack.names[i], i == 0));
    finish_own_names(fold, false);
    if (own < stack.depth)
        push_folded_waker(fold, (struct stack){stack.names + own + 1, stack.depth - own - 1});
    fold->latest_stack = stacks_add(&fold->stacks, stack_in_hand(fold), weighted->weight);
}

/* What the user asked for, of this command or of the one that made the samples. */
static struct naming naming_of(const struct fold *fold)
{
    struct naming naming = fold->options->naming;
    naming.signatures |= fold->info->signatures;
    naming.paths = fold->info->lines;
    return naming;
}

static uint32_t name_frame(struct fold *fold, const struct frame *frame, bool in_java)
{
    struct naming naming = naming_of(fold);
    fold->has_srcline |= frame->srcline.len > 0;
    fold->name.len = 0;
    naming_add_frame(&fold->name, &naming, frame, in_java);

    struct str text = buffer_str(&fold->name);
    if (!str_find_char(text, ';'))
        return intern(&fold->stacks.names, text);
    SCOPED_BUFFER(ids);
    while (text.len)
        buffer_add_u32(&ids, intern(&fold->stacks.names, str_take_until(&text, ';')));
    return intern(&fold->inlinings, buffer_str(&ids)) | SEVERAL_NAMES;
}

static uint32_t identify_frame(void *fold, const struct frame *frame, const struct frame *host)
{
    (void)host;
    return name_frame(fold, frame, false);
}

static uint32_t identify_java_frame(void *fold, const struct frame *frame, const struct frame *host)
{
    (void)host;
    return name_frame(fold, frame, true);
}

static void push_frames(struct fold *fold, struct str comm, struct frame *const *frames,
                        size_t depth)
{
    /* A frame may have another name in Java's threads, so it has an id for those and one for
     * others. */
    bool in_java = str_starts(comm, STR("java"));
    const struct frame_ids frame_ids = {in_java ? identify_java_frame : identify_frame, fold,
                                        .slot = in_java};
    uint32_t *next = array_reserve(&fold->names, fold->names.count + depth);
    next += fold->names.count;
    for (size_t i = depth; i-- > 0;) {
        uint32_t id = frame_id(&frame_ids, frames[i]);
        if (!(id & SEVERAL_NAMES)) {
            *next++ = id;
            continue;
        }
        struct str ids = interner_text(&fold->inlinings, id & ~SEVERAL_NAMES);
        size_t used = (size_t)(next - fold->names.items);
        next = array_reserve(&fold->names, used + ids.len / sizeof *next + i);
        next = mempcpy(next + used, ids.ptr, ids.len);
    }
    fold->names.count = (size_t)(next - fold->names.items);
}

/* `frames` starts with the FRAME_WAKER. */
static void push_waker(struct fold *fold, struct frame *const *frames, size_t count)
{
    size_t root = begin_waker_names(fold);
    bool has_thread = keeps_waker_thread(fold, count - 1);
    if (has_thread) {
        struct naming naming = naming_of(fold);
        fold->name.len = 0;
        naming_add_waker(&fold->name, &naming, frames[0]);
        array_push(&fold->names, intern(&fold->stacks.names, buffer_str(&fold->name)));
    }
    push_frames(fold, frames[0]->symbol, frames + 1, count - 1);
    finish_waker_names(fold, root, has_thread);
}

static void push_sample(struct fold *fold, const struct sample *sample)
{
    struct naming naming = naming_of(fold);
    fold->names_have_paths = naming.paths;
    fold->names.count = fold->name.len = 0;
    if (!fold->options->no_comm)
        naming_add_thread(&fold->name, &naming, sample);
    bool has_thread = fold->name.len > 0;
    if (has_thread)
        array_push(&fold->names, intern(&fold->stacks.names, buffer_str(&fold->name)));
    size_t own = sample_own_depth(sample);
    push_frames(fold, sample->comm, sample->frames, own);
    finish_own_names(fold, has_thread);
    if (own < sample->depth)
        push_waker(fold, sample->frames + own, sample->depth - own);
}

static void forget_samples(struct fold *fold)
{
    stacks_clear(&fold->stacks);
    sample_times_clear(&fold->times);
    idle_filter_clear(&fold->idle);
    fold->samples = fold->turns = 0;
    fold->total = 0;
    fold->has_wakers = false;
}

static void count_turn(struct fold *fold, const struct sample *sample)
{
    fold->turns += (sample->fields & FIELD_TID) && sample->tid != fold->latest_tid;
    fold->latest_tid = sample->tid;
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

    push_sample(fold, sample);
    if (fold->options->no_idle)
        return idle_filter_add(&fold->idle, sample, stack_in_hand(fold), error);
    add_sample(fold, sample, stack_in_hand(fold));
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
    struct fold *part = fold_create(fold->options);
    event_choice_init_copy(&part->events, &fold->events);
    array_push(&fold->parts, part);
    return fold_sink(part, fold->info);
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
    fold->idle = (struct idle_filter){add_sample, fold};
    fold->stacks.ordered = options->ordered;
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
    interner_deinit(&fold->inlinings);
    buffer_deinit(&fold->name);
    array_deinit(&fold->names);
    array_deinit(&fold->marked);
    free(fold);
}

void fold_destroy(struct fold *fold)
{
    if (!fold)
        return;
    array_each (part, &fold->parts)
        destroy_one(*part);
    destroy_one(fold);
}

struct sample_sink *fold_sink(struct fold *fold, const struct stream_info *info)
{
    fold->info = info;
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
        stacks_add_all(&fold->stacks, &part->stacks);
        event_choice_add_tallies(&fold->events, &part->events);
        fold->samples += part->samples;
        fold->total += part->total;
        fold->fields |= part->fields;
        fold->has_srcline |= part->has_srcline;
        fold->has_wakers |= part->has_wakers;
        destroy_one(part);
    }
    fold->parts.count = 0;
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
    if (!event_choice_report(&fold->events, "--event-filter", options->notices, error) ||
        (options->no_idle && !idle_filter_report(&fold->idle, options->notices, error)))
        return false;
    if ((options->naming.pid || options->naming.tid) && !(fold->fields & FIELD_PID))
        notice(options->notices,
               "the input has no process ids; pscript and perf script print them with -F +pid");
    if (options->naming.srcline && !fold->has_srcline)
        notice(options->notices,
               "the samples have no source lines; print them with pscript -F +srcline");
    if (threads_take_turns(fold))
        notice(options->notices, "several threads take turns in this order; for a flame chart with "
                                 "a lane for each, add --timeline");

    summary->timeline = sample_times_finish(&fold->times, options->notices);

    struct measure *measure = &summary->measure;
    *measure = (struct measure){0};
    if (fold->info->producer) {
        const char *event = buffer_cstr(&fold->events.name);
        bool counted = options->count || !(fold->fields & FIELD_PERIOD);
        measure_init(measure, fold->info->command, event,
                     counted ? UNIT_SAMPLES : event_name_unit(str_from(event)),
                     weight_value(fold->total) / (double)fold->samples);
        measure->has_lines = fold->info->lines;
        measure->has_wakers = fold->has_wakers;
    }
    return true;
}

const struct stacks *fold_stacks(const struct fold *fold)
{
    return &fold->stacks;
}
