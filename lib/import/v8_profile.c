#include "import/v8_profile.h"

#include "import/source_frames.h"
#include "samples/event_name.h"
#include "samples/srcline.h"

#include <math.h>

#define USUAL_INTERVAL_US 1000
#define LATEST_TIME_US 4e15 /* keeps the sum of two within 63 bits of nanoseconds */

static struct v8_node *node_with_id(struct v8_profile *profile, int32_t id)
{
    struct v8_node *node = table_get(&profile->nodes, (uint64_t)id).pointer;
    if (!node) {
        node = arena_alloc(&profile->parser->shared, sizeof *node);
        *node = (struct v8_node){.parent = -1};
        table_add(&profile->nodes, (uint64_t)id, TABLE_POINTER(node));
    }
    return node;
}

/* "/srv/my shop/oven.js" for "file:///srv/my%20shop/oven.js". Other URLs stay as they are. */
static void add_path(struct buffer *out, struct str url)
{
    for (bool is_file = str_take(&url, STR("file://")); is_file && url.len;) {
        bool has_escape = str_find_char(url, '%');
        buffer_add_str(out, str_take_until(&url, '%'));
        struct str digits = str_head(url, 2);
        uint64_t byte;
        if (digits.len == 2 && str_take_hex(&digits, &byte) && !digits.len) {
            buffer_add_char(out, (char)byte);
            url = str_skip(url, 2);
        } else if (has_escape) {
            buffer_add_char(out, '%');
        }
    }
    buffer_add_str(out, url);
}

/* What V8 has built in has no script, and neither have its states, such as "(program)". */
static bool has_script(struct json call)
{
    struct json id = json_member(call, "scriptId");
    return json_index(id) > 0 || (json_text(id).len && !str_equal(json_text(id), STR("0")));
}

static struct frame *make_frame(struct import_parser *parser, struct json call)
{
    SCOPED_BUFFER(path);
    SCOPED_BUFFER(name);
    int32_t line = json_index(json_member(call, "lineNumber"));
    int32_t column = json_index(json_member(call, "columnNumber"));
    add_path(&path, json_text(json_member(call, "url")));
    if (!path.len && has_script(call))
        buffer_add_text(&path, "<eval>");
    struct source_frame source = {json_text(json_member(call, "functionName")), buffer_str(&path),
                                  (int64_t)line + 1};
    bool is_anonymous = !source.function.len && (line > 0 || column > 0 || !path.len);
    buffer_add_str(&name, source.function);
    if (!name.len)
        buffer_add_text(&name, is_anonymous ? "<anonymous>" : "<module>");
    if (path.len) {
        buffer_printf(&name, " (%.*s", STR_ARG(source_frame_short_path(source)));
        if (is_anonymous)
            buffer_printf(&name, ":%jd:%jd", (intmax_t)source.line, (intmax_t)column + 1);
        buffer_add_char(&name, ')');
    }
    return source_frame_share(
        parser, source, (struct frame){.symbol = buffer_str(&name), .kind = FRAME_INTERPRETED});
}

/* The same function at another of its lines. */
static struct frame *frame_at_line(struct import_parser *parser, struct frame *frame, int32_t line)
{
    struct source_frame source = {.line = line};
    uint64_t first_line;
    if (line <= 0 || !srcline_split(frame->srcline, &source.path, &first_line))
        return frame;
    return source_frame_share(parser, source,
                              (struct frame){.symbol = frame->symbol, .kind = frame->kind});
}

static void describe_node(struct v8_profile *profile, struct v8_node *node, struct json described)
{
    struct json call = json_member(described, "callFrame");
    struct str name = has_script(call) ? STR("") : json_text(json_member(call, "functionName"));
    node->is_described = true;
    node->is_idle = str_equal(name, STR("(idle)"));
    node->hits = json_index(json_member(described, "hitCount"));
    if (str_equal(name, STR("(root)")))
        return;
    node->frame = make_frame(profile->parser, call);
    node->next_line = profile->lines.count;
    struct json ticks = json_member(described, "positionTicks");
    json_each (tick, ticks) {
        int32_t line = json_index(json_member(*tick, "line"));
        array_push(&profile->lines,
                   (struct v8_line_hits){frame_at_line(profile->parser, node->frame, line),
                                         json_index(json_member(*tick, "ticks"))});
    }
    node->end_line = profile->lines.count;
}

/* A file lists each node's children, and a trace gives its parent. */
void v8_profile_add_nodes(struct v8_profile *profile, struct json nodes)
{
    json_each (described, nodes) {
        int32_t id = json_index(json_member(*described, "id"));
        struct v8_node *node = node_with_id(profile, id);
        if (id < 0 || node->is_described ||
            json_member(*described, "callFrame").kind != JSON_OBJECT) {
            import_fail(profile->parser, "a node lacks a callFrame, or an id of its own");
            return;
        }
        array_push(&profile->ids, id);
        describe_node(profile, node, *described);
        if (node->parent < 0)
            node->parent = json_index(json_member(*described, "parent"));
        struct json children = json_member(*described, "children");
        json_each (child, children)
            node_with_id(profile, json_index(*child))->parent = id;
    }
}

void v8_profile_add_samples(struct v8_profile *profile, struct json nodes, struct json deltas,
                            struct json lines)
{
    if (json_count(nodes) != json_count(deltas))
        import_fail(profile->parser, "there are %zu samples, but %zu timeDeltas", json_count(nodes),
                    json_count(deltas));
    for (size_t i = 0; i < json_count(nodes) && !profile->parser->failed; i++) {
        double time_us = profile->samples.count ? array_last(&profile->samples).time_us : 0;
        time_us += json_number_or(json_item(deltas, i), NAN);
        if (!(fabs(time_us) < LATEST_TIME_US))
            import_fail(profile->parser, "a sample's time is no number, or is out of range");
        array_push(&profile->samples, (struct v8_sample){time_us, json_index(json_item(nodes, i)),
                                                         json_index(json_item(lines, i))});
    }
}

/* A file says how often each line of a node was hit, but not when; so its samples take turns. */
static struct frame *take_leaf(struct v8_profile *profile, struct v8_node *node, int32_t *hits)
{
    while (node->next_line < node->end_line && profile->lines.items[node->next_line].hits <= 0)
        node->next_line++;
    if (node->next_line == node->end_line)
        return node->frame;
    struct v8_line_hits *line = &profile->lines.items[node->next_line];
    *hits = *hits < line->hits ? *hits : line->hits;
    line->hits -= *hits;
    return line->frame;
}

/* Starts a stack for up to `hits` samples of a node, and sets that to how many it is for. */
static void begin_stack(struct v8_profile *profile, struct v8_sample sample, int32_t *hits)
{
    struct import_parser *parser = profile->parser;
    import_begin_stack(parser);
    parser->sample = profile->thread;
    parser->sample.fields |= FIELD_PERIOD;
    parser->sample.has_chain = true;
    for (int32_t id = sample.node; !parser->failed;) {
        struct v8_node *node = node_with_id(profile, id);
        if (!node->is_described)
            import_fail(parser, "a sample refers to a node that is not there");
        if (!node->frame)
            break;
        struct frame *frame = parser->frames.count ? node->frame : take_leaf(profile, node, hits);
        import_add_shared_frame(parser, frame_at_line(parser, frame, sample.line));
        sample.line = 0;
        if ((id = node->parent) < 0)
            break;
    }
    if (!parser->frames.count)
        import_add_frame(parser, (struct frame){0});
}

static uint64_t ns_of(double time_us)
{
    return (uint64_t)llround(fmin(fmax(time_us, 0), LATEST_TIME_US) * NS_PER_US);
}

static bool leaves_out(struct v8_profile *profile, int32_t id, int32_t hits, bool keeps_idle,
                       struct v8_totals *totals)
{
    bool is_left_out = !keeps_idle && node_with_id(profile, id)->is_idle;
    *(is_left_out ? &totals->idle_samples : &totals->samples) += (uint64_t)hits;
    return is_left_out;
}

static void end_stack(struct import_parser *parser, double length_us, struct v8_totals *totals)
{
    uint64_t weight = ns_of(length_us);
    totals->weight += (double)weight;
    import_end_stack(parser, parser->import->wants_counts ? 1 : weight);
}

/* With no samples, the hits share the time equally. */
static void emit_hits(struct v8_profile *profile, bool keeps_idle, struct v8_totals *totals)
{
    double all_hits = 0, length_us = profile->end_us - profile->start_us;
    array_each (id, &profile->ids)
        all_hits += fmax(node_with_id(profile, *id)->hits, 0);
    if (all_hits > 0 && profile->parser->import->wants_counts)
        import_fail(profile->parser, "it has only sums of hits, not samples; leave out --count");
    double interval_us = all_hits > 0 && length_us > 0 ? length_us / all_hits : USUAL_INTERVAL_US;
    array_each (id, &profile->ids) {
        int32_t left = node_with_id(profile, *id)->hits;
        if (left <= 0 || leaves_out(profile, *id, left, keeps_idle, totals))
            continue;
        for (int32_t hits = left; left && !profile->parser->failed; hits = left -= hits) {
            begin_stack(profile, (struct v8_sample){.node = *id}, &hits);
            end_stack(profile->parser, hits * interval_us, totals);
        }
    }
}

static int compare_samples(const void *first, const void *second)
{
    const struct v8_sample *a = first, *b = second;
    return a->time_us != b->time_us ? THREE_WAY(a->time_us, b->time_us)
                                    : THREE_WAY(a->node, b->node);
}

/*
 * As in Chrome's DevTools: samples are put in order, since a delta can be negative; each lasts
 * until the next, and the last for as long as the others on average.
 */
static void emit_samples(struct v8_profile *profile, bool keeps_idle, struct v8_totals *totals)
{
    struct import_parser *parser = profile->parser;
    array_sort(&profile->samples, compare_samples);
    const struct v8_sample *samples = profile->samples.items;
    size_t last = profile->samples.count - 1;
    double mean_us =
        last ? (samples[last].time_us - samples[0].time_us) / (double)last : USUAL_INTERVAL_US;
    for (size_t i = 0; i <= last && !parser->failed; i++) {
        int32_t hits = 1;
        if (leaves_out(profile, samples[i].node, hits, keeps_idle, totals))
            continue;
        double length_us = i < last ? samples[i + 1].time_us - samples[i].time_us : mean_us;
        begin_stack(profile, samples[i], &hits);
        parser->sample.time_ns = ns_of(profile->start_us + samples[i].time_us + length_us);
        parser->sample.fields |= FIELD_TIME;
        end_stack(parser, length_us, totals);
    }
}

void v8_profile_emit(struct v8_profile *profile, bool keeps_idle, struct v8_totals *totals)
{
    /* A timeline spreads each sample of this event over the time that it stands for. */
    profile->thread.event = STR(EVENT_WALL_CLOCK);
    if (!profile->parser->failed)
        (profile->samples.count ? emit_samples : emit_hits)(profile, keeps_idle, totals);
}

void v8_profile_deinit(struct v8_profile *profile)
{
    table_deinit(&profile->nodes);
    array_deinit(&profile->ids);
    array_deinit(&profile->lines);
    array_deinit(&profile->samples);
}
