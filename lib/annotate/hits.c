#include "annotate/hits.h"

#include "profile/naming.h"
#include "profile/wakers.h"
#include "samples/comments.h"
#include "samples/srcline.h"

#include <sys/param.h>

/* The samples' clock gives the time of day only so well. */
#define CLOCK_SLACK_NS (100 * NS_PER_MS)

enum {
    MOST_SUGGESTIONS = 5,
    LONGEST_SUGGESTION = 150
};

/* The frames of a sample that share an address: calls that were inlined, and then their host. */
struct site {
    struct frame *const *frames;
    size_t count;
    enum hit_role role;
};

static uint32_t identify_name(void *context, const struct frame *frame, const struct frame *host)
{
    struct hits *hits = context;
    (void)host;
    struct str symbol = frame_is_named(frame) ? frame->symbol : STR("");
    uint32_t id = intern(&hits->names, symbol);
    if (id == hits->sampled_names.count)
        array_push(&hits->sampled_names, (struct sampled_name){name_match(hits->wanted, symbol)});
    return id;
}

/* Valid until the next call. */
static struct sampled_name *name_of(struct hits *hits, struct frame *frame)
{
    uint32_t id = frame_id(&(struct frame_ids){identify_name, hits}, frame);
    return &hits->sampled_names.items[id];
}

static uint32_t find_build(struct hits *hits, const struct sample *sample, struct str path)
{
    const struct build_id *id = build_ids_find(&hits->build_ids, path);
    struct build build = {path, id ? *id : (struct build_id){.len = 0}};
    hits->key.len = 0;
    buffer_add(&hits->key, &build.id, sizeof build.id);
    buffer_add_str(&hits->key, path);
    uint32_t index = intern(&hits->build_keys, buffer_str(&hits->key));
    if (index < hits->builds.count)
        return index;
    build.path = intern_text(&hits->texts, path);
    build.has_our_lines = hits->announces_lines;
    if (sample->fields & FIELD_TIME && hits->clock.wall_ns)
        build.ran_by_ns = clock_to_wall_ns(hits->clock, sample->time_ns) + CLOCK_SLACK_NS;
    array_push(&hits->builds, build);
    return index;
}

static struct position position_of(struct hits *hits, const struct frame *frame)
{
    struct position position = {0};
    if (!srcline_split(frame->srcline, &position.file, &position.line))
        return position;
    SCOPED_BUFFER(file);
    srcline_add_plain_file(&file, position.file);
    return (struct position){intern_text(&hits->texts, buffer_str(&file)), position.line};
}

static void add_key_text(struct buffer *key, struct str text)
{
    buffer_add_varint(key, text.len);
    buffer_add_str(key, text);
}

/* Begins the hit's key with what tells its function from others, and says if the stack had it. */
static bool is_outer_call(struct hits *hits, const struct hit *hit)
{
    struct buffer *key = &hits->key;
    bool has_start = hit->has_offset && hit->code_kind == FRAME_NATIVE;
    key->len = 0;
    buffer_add_u32(key, hit->build);
    buffer_add_u64(key, has_start ? hit->address - hit->offset : 0);
    add_key_text(key, hit->name);
    add_key_text(key, hit->host);
    uint64_t hash = hash_str(buffer_str(key));
    bool was_seen = table_get(&hits->last_stacks, hash).number == hits->stack_count;
    table_put(&hits->last_stacks, hash, TABLE_NUMBER(hits->stack_count));
    return was_seen;
}

/* `level` is the index in the site of the function's own frame. */
static void add_hit(struct hits *hits, struct hit hit, struct site site, size_t level)
{
    if (is_outer_call(hits, &hit))
        return;
    const struct frame *own = site.frames[level], *innermost = site.frames[0];
    const uint64_t numbers[] = {hit.event, hit.address, hit.role, hit.in_chain, hit.code_kind};
    buffer_add(&hits->key, numbers, sizeof numbers);
    add_key_text(&hits->key, own->srcline);
    add_key_text(&hits->key, innermost->srcline);
    add_key_text(&hits->key, innermost->symbol);
    uint32_t id = intern(&hits->hit_keys, buffer_str(&hits->key));
    if (id < hits->all.count) {
        cost_add(&hits->all.items[id].cost, hit.cost);
        return;
    }
    hit.name = intern_text(&hits->texts, hit.name);
    hit.host = intern_text(&hits->texts, hit.host);
    hit.origin.own = position_of(hits, own);
    if (level) {
        hit.origin.callee = intern_text(&hits->texts, innermost->symbol);
        hit.origin.in_callee = position_of(hits, innermost);
    }
    array_push(&hits->all, hit);
    hits->best_match = MAX(hits->best_match, hit.match);
}

static void take_site(struct hits *hits, const struct sample *sample, uint32_t event,
                      struct site site, struct cost cost)
{
    enum name_match match = MATCH_NONE;
    size_t level = 0;
    /* Of a function that was inlined into itself, the outermost counts. */
    for (size_t i = 0; i < site.count; i++) {
        struct sampled_name *name = name_of(hits, site.frames[i]);
        name->self += cost.self;
        if (name->match >= match) {
            match = name->match;
            level = i;
        }
    }
    if (match == MATCH_NONE)
        return;
    const struct frame *host = site.frames[site.count - 1];
    struct hit hit = {.event = event,
                      .build = find_build(hits, sample, host->object),
                      .name = site.frames[level]->symbol,
                      .match = match,
                      .host = host->symbol,
                      .is_inlined = level + 1 < site.count,
                      .code_kind = frame_code_kind(host),
                      .role = site.role,
                      .in_chain = sample->has_chain,
                      .has_offset = host->has_offset,
                      .address = host->address,
                      .offset = host->offset,
                      .cost = cost};
    add_hit(hits, hit, site, level);
}

/* perf calls a host inlined too if its symbol is not its name in the DWARF, as a clone's is not. */
static size_t count_site_frames(struct frame *const *frames, size_t depth)
{
    size_t count = 1;
    while (count < depth && frames[count - 1]->kind == FRAME_INLINED &&
           frames[count]->address == frames[0]->address)
        count++;
    return count;
}

static void take_stack(struct hits *hits, const struct sample *sample, double weight)
{
    uint32_t event = intern(&hits->events, sample->event);
    struct cost cost = {weight, weight, 1};
    array_extend_zeroed(&hits->event_costs, event + 1);
    cost_add(&hits->event_costs.items[event], cost);
    hits->stack_count++;

    struct site site = {.role = HIT_SAMPLED};
    size_t depth = sample_own_depth(sample);
    for (size_t at = 0; at < depth; at += site.count) {
        site.frames = sample->frames + at;
        site.count = count_site_frames(site.frames, depth - at);
        take_site(hits, sample, event, site, cost);
        bool in_kernel = frame_code_kind(site.frames[site.count - 1]) == FRAME_KERNEL;
        site.role = in_kernel ? HIT_BELOW_KERNEL : HIT_CALLER;
        cost = (struct cost){.total = weight};
    }
}

static bool take_sample(struct sample_sink *sink, const struct sample *sample, struct error *error)
{
    struct hits *hits = (struct hits *)sink;
    (void)error;
    hits->lacks_periods |= !(sample->fields & FIELD_PERIOD);
    take_stack(hits, sample, (double)sample_weight(sample));
    return true;
}

static void take_comment(struct sample_sink *sink, struct str line)
{
    struct hits *hits = (struct hits *)sink;
    struct str object;
    struct build_id id;
    comments_follow_clock(line, &hits->clock);
    hits->announces_lines |= comments_announce_lines(line);
    if (comments_parse_object(line, &object, &id)) {
        build_ids_set(&hits->build_ids, object, &id);
    } else if (comments_role_of(line) != COMMENT_OTHER) {
        /* What one stream says of its objects does not hold for the next. */
        build_ids_deinit(&hits->build_ids);
        hits->build_ids = (struct build_ids){0};
        hits->announces_lines = false;
    }
}

void hits_take_folded(void *context, const struct weighted_stack *weighted)
{
    struct hits *hits = context;
    hits->is_folded = true;
    while (hits->folded_frames.count < interner_count(&hits->folded_names)) {
        struct str name = interner_text(&hits->folded_names, (uint32_t)hits->folded_frames.count);
        struct frame *frame = arena_alloc(&hits->texts.arena, sizeof *frame);
        *frame = naming_parse_frame(name, weighted->has_lines);
        array_push(&hits->folded_frames, frame);
    }
    hits->stack.count = 0;
    for (size_t i = wakers_own_depth(&hits->folded_names, weighted->stack); i-- > 0;)
        array_push(&hits->stack, hits->folded_frames.items[weighted->stack.names[i]]);
    struct sample sample = {.frames = hits->stack.items, .depth = hits->stack.count};
    take_stack(hits, &sample, weight_value(weighted->weight));
}

void hits_init(struct hits *hits, struct str wanted)
{
    *hits = (struct hits){.sink = {.sample = take_sample, .comment = take_comment},
                          .wanted = name_without_marks(wanted)};
}

void hits_deinit(struct hits *hits)
{
    struct interner *interners[] = {&hits->events, &hits->build_keys, &hits->hit_keys,
                                    &hits->names,  &hits->texts,      &hits->folded_names};
    for (size_t i = 0; i < COUNT_OF(interners); i++)
        interner_deinit(interners[i]);
    array_deinit(&hits->event_costs);
    array_deinit(&hits->builds);
    array_deinit(&hits->all);
    array_deinit(&hits->sampled_names);
    build_ids_deinit(&hits->build_ids);
    table_deinit(&hits->last_stacks);
    array_deinit(&hits->folded_frames);
    array_deinit(&hits->stack);
    buffer_deinit(&hits->key);
}

static int by_self(const void *left, const void *right, void *context)
{
    const struct sampled_name *names = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = THREE_WAY(names[b].self, names[a].self);
    return order ? order : THREE_WAY(a, b);
}

/* Appends the plain names of the hottest functions, or of those that are near the wanted one. */
static void add_suggestions(struct buffer *out, const struct hits *hits, bool only_near)
{
    ARRAY(uint32_t) ids = {0};
    for (uint32_t id = 0; id < hits->sampled_names.count; id++)
        array_push(&ids, id);
    if (ids.count)
        qsort_r(ids.items, ids.count, sizeof *ids.items, by_self, hits->sampled_names.items);
    struct interner given = {0};
    SCOPED_BUFFER(plain);
    for (size_t i = 0; i < ids.count && interner_count(&given) < MOST_SUGGESTIONS; i++) {
        plain.len = 0;
        name_add_plain(&plain, interner_text(&hits->names, ids.items[i]));
        struct str name = buffer_str(&plain);
        if (!name.len || name.len > LONGEST_SUGGESTION ||
            interner_find(&given, name) != INTERN_ABSENT ||
            (only_near && !name_is_near(hits->wanted, name)))
            continue;
        buffer_printf(out, "%s'%.*s'", intern(&given, name) ? ", " : "", STR_ARG(name));
    }
    interner_deinit(&given);
    array_deinit(&ids);
}

bool hits_check_found(const struct hits *hits, struct error *error)
{
    if (hits->all.count)
        return true;
    SCOPED_BUFFER(names);
    add_suggestions(&names, hits, true);
    const char *lead = names.len ? "near names are " : "the hottest are ";
    if (!names.len)
        add_suggestions(&names, hits, false);
    return fail(error, "no sample is in a function named '%.*s'; %s%s", STR_ARG(hits->wanted),
                names.len ? lead : "the input has no names at all", buffer_cstr(&names));
}
