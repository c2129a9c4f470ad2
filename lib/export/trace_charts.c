#include "export/trace_charts.h"

#include "samples/event_name.h"

#include <sys/param.h>

#define CATEGORY STR("sample")
enum {
    GAPS_KEPT = 9
};

struct chart {
    ARRAY(uint32_t) open; /* names, root first */
    uint64_t end_ns;      /* of its latest sample */
    uint64_t samples;
    uint64_t gaps_ns[GAPS_KEPT]; /* between the latest samples */
};

static void add_edge(struct trace_charts *charts, char phase, uint32_t track, uint64_t time_ns,
                     uint32_t name)
{
    trace_events_add(
        charts->events,
        (struct trace_event){phase, track, time_ns, interner_text(charts->names, name), CATEGORY});
}

static void close_down_to(struct trace_charts *charts, uint32_t track, size_t depth)
{
    struct chart *chart = &charts->by_track.items[track];
    while (chart->open.count > depth)
        add_edge(charts, 'E', track, chart->end_ns, chart->open.items[--chart->open.count]);
}

/* A period in cycles says nothing of time, but the gaps are alike while the thread runs. */
static uint64_t usual_gap_ns(struct chart *chart, uint64_t time_ns)
{
    if (!chart->samples)
        return 0;
    uint64_t sorted[GAPS_KEPT];
    size_t count = MIN(chart->samples, GAPS_KEPT);
    chart->gaps_ns[(chart->samples - 1) % GAPS_KEPT] = time_ns - chart->end_ns;
    memcpy(sorted, chart->gaps_ns, sizeof sorted);
    qsort(sorted, count, sizeof *sorted, array_compare_keys);
    return sorted[(count - 1) / 2];
}

static bool weighs_time(const struct sample *sample)
{
    return sample->fields & FIELD_PERIOD &&
           strcmp(event_name_unit(sample->event), UNIT_NANOSECONDS) == 0;
}

void trace_charts_add(struct trace_charts *charts, const struct sample *sample, struct stack stack)
{
    uint32_t track = trace_events_track(charts->events, sample, sample->event);
    array_extend_zeroed(&charts->by_track, (size_t)track + 1);
    struct chart *chart = &charts->by_track.items[track];
    charts->disordered += sample->time_ns < chart->end_ns;
    uint64_t end_ns = MAX(sample->time_ns, chart->end_ns);
    uint64_t length_ns = weighs_time(sample) ? sample->period : usual_gap_ns(chart, end_ns);
    uint64_t start_ns = end_ns - MIN(length_ns, end_ns - chart->end_ns);

    /* A timer is a little late now and then. Under wall-clock, a gap is only unsampled. */
    if (chart->samples && !event_name_is_interval(sample->event) &&
        start_ns - chart->end_ns <= length_ns / 2)
        start_ns = chart->end_ns;
    bool goes_on = start_ns == chart->end_ns ||
                   str_equal(event_name_base(sample->event), STR(EVENT_WALL_CLOCK));
    size_t shared = 0;
    while (goes_on && shared < MIN(stack.depth, chart->open.count) &&
           stack.names[shared] == chart->open.items[shared])
        shared++;
    close_down_to(charts, track, shared);
    for (size_t i = shared; i < stack.depth; i++) {
        array_push(&chart->open, stack.names[i]);
        add_edge(charts, 'B', track, start_ns, stack.names[i]);
    }
    chart->end_ns = end_ns;
    chart->samples++;
}

void trace_charts_finish(struct trace_charts *charts)
{
    for (uint32_t track = 0; track < charts->by_track.count; track++)
        close_down_to(charts, track, 0);
}

void trace_charts_deinit(struct trace_charts *charts)
{
    array_each (chart, &charts->by_track)
        array_deinit(&chart->open);
    array_deinit(&charts->by_track);
}
