#include "resolve/wakers.h"

#include "event/trace_fields.h"
#include "samples/event_name.h"

#include <stdio.h>

/* A thread can be woken while it is still leaving its CPU. */
#define OVERLAP_NS (100 * NS_PER_US)

/* Of every tracepoint's common_flags. */
enum {
    TRACE_FLAG_HARDIRQ = 0x08,
    TRACE_FLAG_SOFTIRQ = 0x10,
    TRACE_FLAG_NMI = 0x40
};

bool wakers_are_event(const struct event_list *events, const struct event *event)
{
    const struct event *first = events->events.items[0];
    return event->attr.type == PERF_TYPE_TRACEPOINT && !event->is_auxiliary &&
           strcmp(event->name, EVENT_WAKING) == 0 && event_is_scheduling(first) &&
           event_name_is_interval(str_from(first->name));
}

static const struct trace_field *find_field(const struct wakers *wakers,
                                            const struct record *sample, struct str name)
{
    return wakers->tracepoints
               ? tracepoints_find_field(wakers->tracepoints, sample->event->attr.config, name)
               : NULL;
}

static uint32_t read_field(const struct wakers *wakers, const struct record *sample,
                           struct str name)
{
    const struct trace_field *field = find_field(wakers, sample, name);
    return field ? (uint32_t)trace_field_number(field, sample->sample.raw) : 0;
}

void wakers_learn_id(struct wakers *wakers, const struct record *sample)
{
    uint32_t outer = read_field(wakers, sample, STR("common_pid"));
    if (!outer || sample->tid <= 0)
        return;
    table_put(&wakers->inner_ids, outer, TABLE_NUMBER((uint32_t)sample->tid));
    table_put(&wakers->outer_ids, (uint32_t)sample->tid, TABLE_NUMBER(outer));
}

void wakers_translate(struct wakers *wakers, struct record *sample)
{
    const struct trace_field *field = find_field(wakers, sample, STR("pid"));
    uint32_t inner =
        (uint32_t)table_get(&wakers->inner_ids, read_field(wakers, sample, STR("pid"))).number;
    if (!field || (uint64_t)field->offset + sizeof inner > sample->sample.raw.len)
        return;
    wakers->raw.len = 0;
    buffer_add_str(&wakers->raw, sample->sample.raw);
    memcpy(wakers->raw.bytes + field->offset, &inner, sizeof inner);
    sample->sample.raw = buffer_str(&wakers->raw);
}

int32_t wakers_find_woken(const struct wakers *wakers, const struct record *sample)
{
    return (int32_t)read_field(wakers, sample, STR("pid"));
}

static enum waking_context context_of(const struct wakers *wakers, const struct record *sample)
{
    uint32_t flags = read_field(wakers, sample, STR("common_flags"));
    if (flags & (TRACE_FLAG_HARDIRQ | TRACE_FLAG_NMI))
        return WAKING_IN_HARDIRQ;
    return flags & TRACE_FLAG_SOFTIRQ ? WAKING_IN_SOFTIRQ : WAKING_IN_THREAD;
}

bool wakers_is_in_hardirq(const struct wakers *wakers, const struct record *sample)
{
    return context_of(wakers, sample) == WAKING_IN_HARDIRQ;
}

void wakers_add(struct wakers *wakers, int32_t woken, const struct record *sample, const char *comm,
                const struct chain *chain)
{
    struct waker *waker = table_get(&wakers->by_woken, (uint32_t)woken).pointer;
    if (!waker)
        table_add(&wakers->by_woken, (uint32_t)woken,
                  TABLE_POINTER(waker = memory_new(struct waker)));
    waker->time_ns = sample->time_ns;
    waker->event = sample->event;
    waker->context = context_of(wakers, sample);
    snprintf(waker->comm, sizeof waker->comm, "%s", comm);
    kept_chain_set(&waker->kept, chain);
}

const struct waker *wakers_take(struct wakers *wakers, const struct record *wait)
{
    struct waker *waker = table_get(&wakers->by_woken, (uint32_t)wait->tid).pointer;
    if (!waker || !waker->time_ns)
        return NULL;
    bool is_of_this_wait = waker->time_ns + wait->sample.period + OVERLAP_NS >= wait->time_ns;
    waker->time_ns = 0;
    return is_of_this_wait ? waker : NULL;
}

void wakers_expire(struct wakers *wakers, int32_t tid)
{
    struct waker *waker = table_get(&wakers->by_woken, (uint32_t)tid).pointer;
    if (waker)
        waker->time_ns = 0;
}

static void destroy_waker(struct waker *waker)
{
    if (waker)
        kept_chain_deinit(&waker->kept);
    free(waker);
}

void wakers_forget(struct wakers *wakers, int32_t tid)
{
    destroy_waker(table_get(&wakers->by_woken, (uint32_t)tid).pointer);
    table_remove(&wakers->by_woken, (uint32_t)tid);
    table_remove(&wakers->inner_ids, table_get(&wakers->outer_ids, (uint32_t)tid).number);
    table_remove(&wakers->outer_ids, (uint32_t)tid);
}

void wakers_deinit(struct wakers *wakers)
{
    table_each (slot, &wakers->by_woken)
        destroy_waker(slot->value.pointer);
    table_deinit(&wakers->by_woken);
    table_deinit(&wakers->inner_ids);
    table_deinit(&wakers->outer_ids);
    buffer_deinit(&wakers->raw);
}
