#include "event/event.h"

#include "event/generic.h"

struct event *event_list_add(struct event_list *list, const struct perf_event_attr *attr,
                             struct str name)
{
    struct event *event = memory_new(struct event);
    event->attr = *attr;
    event->index = (uint32_t)list->events.count;
    SCOPED_BUFFER(derived);
    generic_event_add_name(&derived, attr);
    event_rename(event, name.len ? name : buffer_str(&derived));
    array_push(&list->events, event);
    return event;
}

void event_rename(struct event *event, struct str name)
{
    char *old = event->name;
    event->name = str_dup(name);
    free(old);
}

void event_list_add_id(struct event_list *list, struct event *event, uint64_t id)
{
    table_put(&list->by_id, id, TABLE_POINTER(event));
}

struct event *event_list_find(const struct event_list *list, uint64_t id)
{
    /* With one event there may be no ids at all, and perf's own records have id 0. */
    if (list->events.count == 1 || (id == 0 && list->events.count))
        return list->events.items[0];
    return table_get(&list->by_id, id).pointer;
}

static void destroy_event(struct event *event)
{
    free(event->name);
    free(event->tracepoint);
    free(event->filter);
    free(event->unit);
    free(event->cpus);
    free(event);
}

void event_list_drop_repeats(struct event_list *list)
{
    struct event **events = list->events.items;
    uint32_t kept = 0;
    for (size_t i = 0; i < list->events.count; i++) {
        uint32_t earlier = 0;
        while (earlier < kept && (events[earlier]->attr.config != events[i]->attr.config ||
                                  strcmp(events[earlier]->name, events[i]->name) != 0))
            earlier++;
        if (earlier < kept) {
            destroy_event(events[i]);
        } else {
            events[kept] = events[i];
            events[kept]->index = kept;
            kept++;
        }
    }
    list->events.count = kept;
}

void event_list_deinit(struct event_list *list)
{
    array_each (event, &list->events)
        destroy_event(*event);
    array_deinit(&list->events);
    table_deinit(&list->by_id);
}
