#include "session/describe.h"

#include "resolve/wakers.h"
#include "samples/event_name.h"

#include <sys/param.h>

/* Its attr has a period of one switch, but each sample weighs as much as its wait lasted. */
static bool measures_waits(const struct event *event)
{
    return event->attr.type == PERF_TYPE_SOFTWARE &&
           event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES &&
           (str_starts(str_from(event->name), STR(EVENT_OFF_CPU)) ||
            str_starts(str_from(event->name), STR(EVENT_WALL_CLOCK)));
}

void describe_events(struct stream_info *info, const struct event_list *events)
{
    array_each (item, &events->events) {
        const struct event *event = *item;
        uint64_t rate = measures_waits(event) ? 0 : event->attr.sample_period;
        if (!event_is_dummy(event) && !event->is_auxiliary && !wakers_are_event(events, event))
            array_push(&info->events,
                       (struct stream_event){event->name, event->attr.freq ? rate : 0,
                                             event->attr.freq ? 0 : rate});
    }
}

size_t describe_recording(struct stream_info *info, const struct metadata *metadata)
{
    info->command = metadata->command;
    info->hostname = metadata->hostname;
    info->os_release = metadata->os_release;
    info->arch = metadata->arch;
    info->clock = metadata->clock;
    info->argv = metadata->has_argv;
    describe_events(info, &metadata->events);
    size_t width = 0;
    array_each (event, &metadata->events.events)
        if (!wakers_are_event(&metadata->events, *event))
            width = MAX(width, strlen((*event)->name));
    return width;
}
