#include "session/describe.h"

void describe_events(struct stream_info *info, const struct event_list *events)
{
    array_each (item, &events->events) {
        const struct event *event = *item;
        uint64_t rate = event->starts_wait ? 0 : event->attr.sample_period;
        if (!event_is_dummy(event))
            array_push(&info->events,
                       (struct stream_event){event->name, event->attr.freq ? rate : 0,
                                             event->attr.freq ? 0 : rate});
    }
}
