#include "samples/time_windows.h"

#include <sys/param.h>

#define NO_TIME_OF_DAY                                                                             \
    "--time: these samples do not say what time of day they were taken; use an offset such as "    \
    "+10s, or record with prec or perf record -k mono"
#define WHOLE_PERCENT (100 * NS_PER_S)

void extent_add(struct extent *extent, const struct time_base *base, uint64_t time_ns)
{
    uint64_t common_ns = time_ns + base->shift_ns;
    uint64_t wall_ns = clock_to_wall_ns(base->clock, time_ns);
    extent->first_ns = extent->has_samples ? MIN(extent->first_ns, common_ns) : common_ns;
    extent->last_ns = MAX(extent->last_ns, common_ns);
    extent->has_samples = true;
    if (wall_ns && (!extent->first_wall_ns || wall_ns < extent->first_wall_ns))
        extent->first_wall_ns = wall_ns;
    extent->last_wall_ns = MAX(extent->last_wall_ns, wall_ns);
}

/* In billionths of a percent, so that the last slice is known to end at exactly 100. */
static bool take_percent(struct str *text, uint64_t *percent)
{
    return str_take_seconds(text, percent) && str_take(text, STR("%")) && *percent <= WHOLE_PERCENT;
}

/* "10%/2" or "10%-20%". perf also takes "10%" alone, for the first slice. */
static bool parse_slice(struct str text, bool is_alone, struct time_window *window)
{
    uint64_t from;
    uint64_t to;
    if (!take_percent(&text, &from))
        return false;
    if (str_take(&text, STR("-"))) {
        if (!take_percent(&text, &to) || text.len || to < from)
            return false;
    } else {
        uint64_t size = from;
        uint64_t number = 1;
        if (text.len ? !str_take(&text, STR("/")) || !str_to_decimal(text, &number) : !is_alone)
            return false;
        if (!size || !number || number > WHOLE_PERCENT / size)
            return false;
        to = size * number;
        from = to - size;
    }
    window->start = (struct time_bound){BOUND_FRACTION, .fraction = (double)from / WHOLE_PERCENT};
    window->end = (struct time_bound){BOUND_FRACTION, .fraction = (double)to / WHOLE_PERCENT};
    return true;
}

static bool parse_slices(struct time_windows *windows, struct str text)
{
    bool is_alone = !str_find_char(text, ',');
    while (text.len) {
        struct time_window window = {0};
        if (!parse_slice(str_take_until(&text, ','), is_alone, &window))
            return false;
        array_push(&windows->list, window);
    }
    return true;
}

static bool parse_offset(struct str text, uint64_t *offset_ns)
{
    uint64_t billionths;
    if (!str_take_seconds(&text, &billionths))
        return false;
    uint64_t unit_ns = text.len ? str_to_time_unit_ns(text) : NS_PER_S;
    if (unit_ns >= NS_PER_S)
        return !__builtin_mul_overflow(billionths, unit_ns / NS_PER_S, offset_ns);
    *offset_ns = unit_ns ? billionths / (NS_PER_S / unit_ns) : 0;
    return unit_ns;
}

/* Leaves `bound` as it is if the text is empty. */
static bool parse_bound(struct str text, struct time_bound *bound)
{
    if (!text.len)
        return true;
    if (char_is_one_of(*text.ptr, "+-")) {
        bound->kind = *text.ptr == '+' ? BOUND_AFTER_START : BOUND_BEFORE_END;
        return parse_offset(str_skip(text, 1), &bound->time_ns);
    }
    if (str_find_char(text, ':')) {
        bound->kind = BOUND_DATE;
        return date_parse(text, &bound->date);
    }
    bound->kind = str_take(&text, STR("@")) ? BOUND_WALL_CLOCK : BOUND_SAMPLE_CLOCK;
    return str_take_seconds(&text, &bound->time_ns) && !text.len;
}

static bool is_backwards(const struct time_window *window)
{
    const struct time_bound *start = &window->start;
    const struct time_bound *end = &window->end;
    return start->kind == end->kind && start->kind != BOUND_DATE &&
           (start->kind == BOUND_BEFORE_END ? start->time_ns < end->time_ns
                                            : start->time_ns > end->time_ns);
}

static bool parse_window(struct time_windows *windows, struct str text)
{
    struct time_window window = {.end.time_ns = UINT64_MAX};
    if (!str_find_char(text, ','))
        return false;
    struct str start = str_take_until(&text, ',');
    if (!parse_bound(start, &window.start) || !parse_bound(text, &window.end) ||
        is_backwards(&window))
        return false;
    /* "14:30,+5m" looks like five minutes from 14:30, and must not quietly mean something else. */
    if (window.end.kind == BOUND_AFTER_START && start.len && window.start.kind != BOUND_AFTER_START)
        return false;
    array_push(&windows->list, window);
    return true;
}

bool time_windows_parse(struct time_windows *windows, struct str text)
{
    do {
        struct str word = str_take_word(&text);
        if (!(str_find_char(word, '%') ? parse_slices(windows, word) : parse_window(windows, word)))
            return false;
    } while (str_trim(text).len);
    return true;
}

static bool has_bound(const struct time_windows *windows, enum bound_kind kind)
{
    array_each (window, &windows->list)
        if (window->start.kind == kind || window->end.kind == kind)
            return true;
    return false;
}

static bool lacks_day(const struct time_bound *bound)
{
    return bound->kind == BOUND_DATE && !bound->date.year;
}

/* Without a day, or in the hour that repeats as summer time ends. */
static bool is_ambiguous(const struct time_bound *bound)
{
    wall_times moments = {0};
    if (bound->kind == BOUND_DATE)
        date_find(&bound->date, 0, 0, &moments);
    size_t count = moments.count;
    array_deinit(&moments);
    return count > 1;
}

bool time_windows_need_extent(const struct time_windows *windows)
{
    array_each (window, &windows->list)
        if (is_ambiguous(&window->start) ||
            (is_ambiguous(&window->end) && window->start.kind != BOUND_DATE))
            return true;
    /* The wait that began first may be the last to end. */
    return (windows->expects_waits && time_windows_count_from_start(windows)) ||
           has_bound(windows, BOUND_BEFORE_END) || has_bound(windows, BOUND_FRACTION);
}

bool time_windows_count_from_start(const struct time_windows *windows)
{
    return has_bound(windows, BOUND_AFTER_START);
}

bool time_windows_need_wall_clock(const struct time_windows *windows)
{
    return has_bound(windows, BOUND_DATE) || has_bound(windows, BOUND_WALL_CLOCK);
}

bool time_windows_need_common_clock(const struct time_windows *windows)
{
    return has_bound(windows, BOUND_AFTER_START) || has_bound(windows, BOUND_BEFORE_END) ||
           has_bound(windows, BOUND_FRACTION);
}

static void settle_offset(struct time_bound *bound, const struct extent *extent)
{
    uint64_t length_ns = extent->last_ns - extent->first_ns;
    if (bound->kind == BOUND_AFTER_START) {
        bound->time_ns = extent->first_ns + MIN(bound->time_ns, UINT64_MAX - extent->first_ns);
    } else if (bound->kind == BOUND_BEFORE_END) {
        bound->time_ns = extent->last_ns - MIN(bound->time_ns, extent->last_ns);
    } else if (bound->kind == BOUND_FRACTION) {
        double part_ns = bound->fraction * (double)length_ns + 0.5;
        bound->time_ns =
            part_ns < (double)length_ns ? extent->first_ns + (uint64_t)part_ns : extent->last_ns;
    } else {
        return;
    }
    bound->kind = BOUND_COMMON_CLOCK;
}

/* The first moment from `from_ns` on at which a clock shows `date`; 0 if there is none. */
static uint64_t find_next(const struct date *date, uint64_t from_ns)
{
    wall_times moments = {0};
    uint64_t next_ns = 0;
    date_find(date, from_ns, from_ns, &moments);
    array_each (moment, &moments)
        if (!next_ns && *moment >= from_ns)
            next_ns = *moment;
    array_deinit(&moments);
    return next_ns;
}

static bool fail_ambiguous(uint64_t one_ns, uint64_t other_ns, struct error *error)
{
    SCOPED_BUFFER(choices);
    date_print_local(&choices, one_ns);
    buffer_add_text(&choices, " or ");
    date_print_local(&choices, other_ns);
    return fail(error, "--time: the recording has that time of day more than once; write %s",
                buffer_cstr(&choices));
}

/*
 * Picks the moment that `bound` means: the one in the recording, or else the nearest. If a time of
 * day ends the window that `bound` starts, it is `end`, and the whole window is what must be near.
 */
static bool settle_date(struct time_bound *bound, struct time_bound *end,
                        const struct extent *extent, struct error *error)
{
    wall_times moments = {0};
    uint64_t least_gap_ns = UINT64_MAX;
    bool ok = true;
    date_find(&bound->date, extent->first_wall_ns, extent->last_wall_ns, &moments);
    for (size_t i = 0; ok && i < moments.count; i++) {
        uint64_t from_ns = moments.items[i];
        uint64_t to_ns = end ? find_next(&end->date, from_ns) : from_ns;
        uint64_t gap_ns = from_ns > extent->last_wall_ns  ? from_ns - extent->last_wall_ns
                          : to_ns < extent->first_wall_ns ? extent->first_wall_ns - to_ns
                                                          : 0;
        if (!to_ns || gap_ns > least_gap_ns)
            continue;
        /* Days that share a dated end are not windows of their own: the last is meant. */
        if (!least_gap_ns && !(end && end->date.year && lacks_day(bound)))
            ok = fail_ambiguous(bound->time_ns, from_ns, error);
        least_gap_ns = gap_ns;
        bound->time_ns = from_ns;
        if (end)
            end->time_ns = to_ns;
    }
    array_deinit(&moments);
    bound->kind = BOUND_WALL_CLOCK;
    if (end)
        end->kind = BOUND_WALL_CLOCK;
    return ok && (least_gap_ns < UINT64_MAX ||
                  fail(error, "--time: a window ends before it starts, or at a time that the "
                              "clocks skip as summer time begins"));
}

static bool settle_window(struct time_window *window, const struct extent *extent,
                          struct error *error)
{
    struct time_bound *start = &window->start;
    struct time_bound *end = &window->end;
    bool is_slice = end->kind == BOUND_FRACTION;
    settle_offset(start, extent);
    settle_offset(end, extent);
    /* As in perf, slices that meet share no sample. */
    window->excludes_end =
        is_slice && end->time_ns > start->time_ns && end->time_ns != extent->last_ns;
    if (start->kind == BOUND_DATE)
        return settle_date(start, end->kind == BOUND_DATE ? end : NULL, extent, error);
    return end->kind != BOUND_DATE || settle_date(end, NULL, extent, error);
}

bool time_windows_settle(struct time_windows *windows, const struct extent *extent,
                         struct error *error)
{
    if (!extent->has_samples)
        return true;
    if (!extent->first_wall_ns && time_windows_need_wall_clock(windows))
        return fail(error, NO_TIME_OF_DAY);
    array_each (window, &windows->list)
        if (!settle_window(window, extent, error))
            return false;
    windows->is_settled = true;
    return true;
}

static uint64_t on_clock_of(const struct time_bound *bound, const struct time_base *base,
                            uint64_t time_ns)
{
    if (bound->kind == BOUND_WALL_CLOCK)
        return clock_to_wall_ns(base->clock, time_ns);
    return bound->kind == BOUND_COMMON_CLOCK ? time_ns + base->shift_ns : time_ns;
}

bool time_windows_overlap(const struct time_windows *windows, const struct time_base *base,
                          uint64_t first_ns, uint64_t last_ns)
{
    array_each (window, &windows->list)
        if (on_clock_of(&window->start, base, last_ns) >= window->start.time_ns &&
            on_clock_of(&window->end, base, first_ns) <= window->end.time_ns - window->excludes_end)
            return true;
    return !windows->list.count;
}

static bool prepare_for(struct time_windows *windows, struct stretch sample, struct error *error)
{
    if (!windows->base.clock.wall_ns && time_windows_need_wall_clock(windows))
        return fail(error, NO_TIME_OF_DAY);
    if (windows->is_settled)
        return true;
    struct extent so_far = {0};
    extent_add(&so_far, &windows->base, sample.start_ns);
    extent_add(&so_far, &windows->base, sample.end_ns);
    return time_windows_settle(windows, &so_far, error);
}

bool time_windows_test(struct time_windows *windows, uint64_t time_ns, bool *selected,
                       struct error *error)
{
    if (!prepare_for(windows, (struct stretch){time_ns, time_ns}, error))
        return false;
    *selected = time_windows_overlap(windows, &windows->base, time_ns, time_ns);
    return true;
}

/* The moment of the wait that is nearest to the bound. */
static uint64_t nearest_in(struct stretch wait, const struct time_bound *bound,
                           const struct time_base *base)
{
    uint64_t end_ns = on_clock_of(bound, base, wait.end_ns);
    uint64_t before_end_ns = end_ns - MIN(bound->time_ns, end_ns);
    return wait.end_ns - MIN(before_end_ns, wait.end_ns - wait.start_ns);
}

static int by_start(const void *left, const void *right)
{
    return THREE_WAY(((const struct stretch *)left)->start_ns,
                     ((const struct stretch *)right)->start_ns);
}

static void join_touching(stretches *parts)
{
    size_t kept = 0;
    array_sort(parts, by_start);
    array_each (part, parts) {
        struct stretch *last = kept ? &parts->items[kept - 1] : NULL;
        if (last && part->start_ns <= last->end_ns)
            last->end_ns = MAX(last->end_ns, part->end_ns);
        else
            parts->items[kept++] = *part;
    }
    parts->count = kept;
}

bool time_windows_clip(struct time_windows *windows, struct stretch wait, stretches *parts,
                       struct error *error)
{
    parts->count = 0;
    if (!prepare_for(windows, wait, error))
        return false;
    array_each (window, &windows->list) {
        struct stretch part = {nearest_in(wait, &window->start, &windows->base),
                               nearest_in(wait, &window->end, &windows->base)};
        if (part.start_ns < part.end_ns)
            array_push(parts, part);
    }
    join_touching(parts);
    return true;
}

bool time_windows_passed_one(const struct time_windows *windows, uint64_t time_ns)
{
    array_each (window, &windows->list)
        if (on_clock_of(&window->end, &windows->base, time_ns) > window->end.time_ns)
            return true;
    return false;
}

void time_windows_deinit(struct time_windows *windows)
{
    array_deinit(&windows->list);
}
