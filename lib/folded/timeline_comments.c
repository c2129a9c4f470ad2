#include "folded/timeline_comments.h"

#include "base/date.h"
#include "base/text.h"
#include "folded/items.h"

#include <inttypes.h>

#define OPENING_START "# timeline "
#define THREAD_START "# thread "
#define WHEN_START "# when "
#define THREADS_MERGED "merged"
#define WEIGHTS_UNEVEN "uneven"

/* A slice or beat is never a whole number of seconds, so a decimal stays. */
static void print_length(struct buffer *out, const char *key, uint64_t length_ns)
{
    buffer_printf(out, " %s=\"", key);
    buffer_add_seconds(out, length_ns);
    while (out->bytes[out->len - 1] == '0')
        out->len--;
    buffer_add_char(out, '"');
}

void timeline_comments_print_opening(struct buffer *out, const struct timeline *timeline)
{
    int64_t time_ns = timeline->start.time_ns;
    buffer_printf(out, OPENING_START "time=\"%s", time_ns < 0 ? "-" : "");
    buffer_add_seconds(out, time_ns < 0 ? -(uint64_t)time_ns : (uint64_t)time_ns);
    if (timeline->start.has_date) {
        buffer_add_text(out, "\" date=\"");
        date_print_utc(out, timeline->start.date_ns);
    }
    buffer_add_char(out, '"');
    print_length(out, "slice", timeline->slice_ns);
    buffer_printf(out, " slices=\"%" PRIu32 "\"", timeline->slices);
    if (timeline->beat_ns)
        print_length(out, "beat", timeline->beat_ns);
    if (!timeline->by_thread)
        buffer_add_text(out, " threads=\"" THREADS_MERGED "\"");
    if (timeline->is_uneven)
        buffer_add_text(out, " weights=\"" WEIGHTS_UNEVEN "\"");
    buffer_add_char(out, '\n');
}

/* Prints "1@0:3,2,1 1@10:4" step="5"; or, unless `has_threads`, "0:3,2,1 10:4" step="5". */
static void print_cells(struct buffer *out, const struct timeline *timeline,
                        struct cell_range cells, bool has_threads)
{
    buffer_add_char(out, '"');
    for (size_t i = 0; i < cells.count; i++) {
        const struct cell *cell = &cells.items[i];
        if (i && cell_slice(cell) && cell->key == cell[-1].key + 1) {
            buffer_add_char(out, ',');
        } else {
            if (i)
                buffer_add_char(out, ' ');
            if (has_threads) {
                buffer_add_decimal(out, timeline->by_thread ? cell_thread(cell) + 1 : 0, 0, ' ');
                buffer_add_char(out, '@');
            }
            buffer_add_decimal(out, cell_slice(cell), 0, ' ');
            buffer_add_char(out, ':');
        }
        buffer_add_decimal(out, cell->weight / timeline->step, 0, ' ');
    }
    buffer_printf(out, "\" step=\"%" PRIu64 "\"", timeline->step);
}

void timeline_comments_print_thread(struct buffer *out, const struct timeline *timeline,
                                    uint32_t index)
{
    const struct timeline_thread *thread = &timeline->threads.items[index];
    buffer_add_text(out, THREAD_START);
    if (thread->name.len) {
        buffer_add_text(out, "name=");
        text_add_quoted(out, thread->name);
        buffer_add_char(out, ' ');
    }
    if (thread->has_pid)
        buffer_printf(out, "pid=\"%" PRId32 "\" ", thread->pid);
    if (thread->has_tid)
        buffer_printf(out, "tid=\"%" PRId32 "\" ", thread->tid);
    buffer_printf(out, "number=\"%" PRIu32 "\"", index + 1);
    if (timeline->beat_ns) {
        buffer_add_text(out, " activity=");
        print_cells(out, timeline, timeline_activity_of(timeline, index), false);
    }
    buffer_add_char(out, '\n');
}

void timeline_comments_print_when(struct buffer *out, const struct timeline *timeline,
                                  struct cell_range cells)
{
    buffer_add_text(out, WHEN_START "slices=");
    print_cells(out, timeline, cells, true);
    buffer_add_char(out, '\n');
}

/* A person's own comment may start with the same word, as in "# timeline of the outage". */
static bool take_start(struct str *line, struct str start)
{
    struct str items = *line;
    if (!str_take(&items, start))
        return false;
    size_t key_len = 0;
    while (key_len < items.len && char_is_word(items.ptr[key_len]))
        key_len++;
    if (!str_starts(str_skip(items, key_len), STR("=\"")))
        return false;
    *line = items;
    return true;
}

enum timeline_comment timeline_comments_take_kind(struct str *line)
{
    if (take_start(line, STR(WHEN_START)))
        return TIMELINE_COMMENT_WHEN;
    if (take_start(line, STR(THREAD_START)))
        return TIMELINE_COMMENT_THREAD;
    return take_start(line, STR(OPENING_START)) ? TIMELINE_COMMENT_OPENING : TIMELINE_COMMENT_NONE;
}

static bool parse_time(struct str text, int64_t *time_ns)
{
    uint64_t size;
    bool is_negative = str_take(&text, STR("-"));
    if (!str_take_seconds(&text, &size) || text.len || size > INT64_MAX)
        return false;
    *time_ns = is_negative ? -(int64_t)size : (int64_t)size;
    return true;
}

/* It must be the shortest times a power of two. */
static bool parse_length(struct str text, uint64_t shortest_ns, uint64_t *length_ns)
{
    return str_take_seconds(&text, length_ns) && !text.len && *length_ns % shortest_ns == 0 &&
           __builtin_popcountll(*length_ns / shortest_ns) == 1;
}

static bool is_plausible(const struct timeline *timeline, uint64_t slices)
{
    uint64_t start_ns = timeline_position(timeline->start);
    return timeline->slice_ns && timeline->slice_ns < TIMELINE_TIME_LIMIT_NS &&
           timeline->beat_ns <= timeline->slice_ns && slices && slices <= TIMELINE_MOST_SLICES &&
           start_ns % timeline->slice_ns == 0 &&
           start_ns + (unsigned __int128)(slices - 1) * timeline->slice_ns < TIMELINE_TIME_LIMIT_NS;
}

bool timeline_comments_parse_opening(struct str items, struct timeline *timeline)
{
    *timeline = (struct timeline){.by_thread = true};
    uint64_t slices = 0;
    bool ok = true, has_time = false;
    for (struct item item; ok && item_take(&items, &item);) {
        if (item_is(item, "time"))
            ok = has_time = parse_time(item.value, &timeline->start.time_ns);
        else if (item_is(item, "date"))
            ok = timeline->start.has_date = date_parse_moment(item.value, &timeline->start.date_ns);
        else if (item_is(item, "slice"))
            ok = parse_length(item.value, TIMELINE_SHORTEST_SLICE_NS, &timeline->slice_ns);
        else if (item_is(item, "slices"))
            ok = str_to_decimal(item.value, &slices);
        else if (item_is(item, "beat"))
            ok = parse_length(item.value, TIMELINE_SHORTEST_BEAT_NS, &timeline->beat_ns);
        else if (item_is(item, "threads"))
            timeline->by_thread = !str_equal(item.value, STR(THREADS_MERGED));
        else if (item_is(item, "weights"))
            timeline->is_uneven = str_equal(item.value, STR(WEIGHTS_UNEVEN));
    }
    timeline->slices = (uint32_t)slices;
    return ok && !items.len && has_time && is_plausible(timeline, slices);
}

static bool parse_id(struct str text, int32_t *id)
{
    uint64_t size;
    bool is_negative = str_take(&text, STR("-"));
    if (!str_to_decimal(text, &size) || size > (uint64_t)INT32_MAX + is_negative)
        return false;
    *id = (int32_t)(is_negative ? -(int64_t)size : (int64_t)size);
    return true;
}

bool timeline_comments_parse_thread(struct str items, struct thread_comment *comment,
                                    struct buffer *name)
{
    struct timeline_thread *thread = &comment->thread;
    *comment = (struct thread_comment){0};
    name->len = 0;
    bool ok = true;
    for (struct item item; ok && item_take(&items, &item);) {
        if (item_is(item, "number"))
            ok = str_to_decimal(item.value, &comment->number);
        else if (item_is(item, "name"))
            item_unescape(item, name);
        else if (item_is(item, "pid"))
            ok = thread->has_pid = parse_id(item.value, &thread->pid);
        else if (item_is(item, "tid"))
            ok = thread->has_tid = parse_id(item.value, &thread->tid);
        else if (item_is(item, "activity"))
            comment->activity.rest = item.value;
        else if (item_is(item, "step"))
            ok = str_to_decimal(item.value, &comment->activity.step);
    }
    thread->name = buffer_str(name);
    return ok && !items.len && comment->number && comment->number <= TIMELINE_MOST_THREADS &&
           (comment->activity.step || !comment->activity.rest.len);
}

bool timeline_comments_parse_when(struct str items, struct cell_text *cells)
{
    *cells = (struct cell_text){.has_threads = true};
    bool ok = true;
    for (struct item item; ok && item_take(&items, &item);) {
        if (item_is(item, "slices"))
            cells->rest = item.value;
        else if (item_is(item, "step"))
            ok = str_to_decimal(item.value, &cells->step);
    }
    return ok && !items.len && cells->step;
}

/* "1@10:" */
static bool take_run_start(struct cell_text *cells)
{
    struct str *text = &cells->rest;
    *text = str_trim_left(*text);
    if (cells->has_threads && !(str_take_decimal(text, &cells->thread) && str_take(text, STR("@"))))
        return false;
    return str_take_decimal(text, &cells->slice) && str_take(text, STR(":"));
}

bool cell_text_take(struct cell_text *cells)
{
    if (!cells->rest.len)
        return false;
    bool goes_on = cells->weight && str_take(&cells->rest, STR(","));
    cells->slice += goes_on;
    uint64_t steps;
    cells->is_malformed = !(goes_on || take_run_start(cells)) ||
                          !str_take_decimal(&cells->rest, &steps) || !steps ||
                          __builtin_mul_overflow(steps, cells->step, &cells->weight);
    return !cells->is_malformed;
}
