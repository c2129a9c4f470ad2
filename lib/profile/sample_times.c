#include "profile/sample_times.h"

#include "samples/event_name.h"

#define NO_TIME                                                                                    \
    "samples have no time, so there is no timeline; "                                              \
    "pscript and perf script print it with -F +time"
#define MIXED_CLOCKS                                                                               \
    "only some inputs give the time of day, so there is no timeline; fold the others separately"
#define ABSURD_TIME "a sample's time is before 1970 or after 2115, so there is no timeline"
#define TOO_HEAVY                                                                                  \
    "the periods add up to more than 64 bits hold, so there is no timeline; use --count"

static bool find_moment(struct clock_reference clock, uint64_t time_ns,
                        struct timeline_moment *moment)
{
    __int128 date_ns = clock.wall_ns ? (__int128)clock.wall_ns - clock.time_ns + time_ns : 0;
    *moment = (struct timeline_moment){(int64_t)time_ns, clock.wall_ns != 0, (uint64_t)date_ns};
    return time_ns < TIMELINE_TIME_LIMIT_NS && date_ns >= 0 && date_ns < TIMELINE_TIME_LIMIT_NS;
}

/* No wait began before either clock did, whatever its period says. */
static struct spread spread_before(struct timeline_moment end, uint64_t period)
{
    uint64_t end_ns = timeline_position(end);
    uint64_t longest_ns = end_ns < (uint64_t)end.time_ns ? end_ns : (uint64_t)end.time_ns;
    uint64_t length_ns = period < longest_ns ? period : longest_ns;
    return (struct spread){end_ns - length_ns, length_ns, period};
}

/* Returns the obstacle, if there is one. */
static const char *place(struct sample_times *times, const struct sample *sample, uint32_t stack,
                         bool counted)
{
    struct timeline_moment moment;
    if (!(sample->fields & FIELD_TIME))
        return NO_TIME;
    if (!find_moment(times->clock, sample->time_ns, &moment))
        return ABSURD_TIME;
    bool is_first = !times->builder;
    if (is_first) {
        times->builder = timeline_builder_create(TIMELINE_LIMITS);
        times->are_intervals = !counted && event_name_is_interval(sample->event);
    }
    if (is_first || times->told.wall_ns != times->clock.wall_ns ||
        times->told.time_ns != times->clock.time_ns) {
        times->told = times->clock;
        if (!timeline_builder_set_clock(times->builder, moment))
            return MIXED_CLOCKS;
    }

    struct spread spread = {timeline_position(moment), 0, counted ? 1 : sample_weight(sample)};
    if (times->are_intervals && sample->fields & FIELD_PERIOD)
        spread = spread_before(moment, spread.weight);
    const struct timeline_thread thread = {sample->comm, sample->fields & FIELD_PID,
                                           sample->fields & FIELD_TID, sample->pid, sample->tid};
    struct timeline_owner owner = {stack, &thread};
    return timeline_builder_add_sample(times->builder, owner, spread) ? NULL : TOO_HEAVY;
}

void sample_times_add(struct sample_times *times, const struct sample *sample, uint32_t stack,
                      bool counted)
{
    if (!times->obstacle)
        times->obstacle = place(times, sample, stack, counted);
}

void sample_times_clear(struct sample_times *times)
{
    timeline_builder_destroy(times->builder);
    *times = (struct sample_times){.clock = times->clock};
}

struct timeline *sample_times_finish(struct sample_times *times, const struct notices *notices)
{
    struct timeline *timeline = NULL;
    if (times->obstacle)
        notice(notices, "%s", times->obstacle);
    else if (times->builder)
        timeline = timeline_builder_finish(times->builder);
    sample_times_clear(times);
    return timeline;
}
