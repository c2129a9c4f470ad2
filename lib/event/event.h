/* The events of a recording or a live session, and the ids by which records refer to them. */
#pragma once

#include "base/buffer.h"
#include "base/table.h"
#include "event/perf_abi.h"

struct event {
    struct perf_event_attr attr;
    uint32_t index;
    char *name;
    char *filter; /* an ftrace filter, or NULL */
    char *unit;   /* of a count times `scale`, or NULL for a plain count */
    double scale;
    char *cpus; /* the only CPUs to open it on, for a PMU that counts a whole socket; or NULL */
    char *tracepoint;  /* "system:name" in tracefs, for a live one */
    bool starts_wait;  /* its samples are taken as a thread leaves the CPU */
    bool ends_wait;    /* its samples are taken as one thread wakes another, and join those */
    bool is_auxiliary; /* it only serves the others, and is not recorded; such ones come last */
    uint32_t refusing_core_types; /* a bit for each, by pmu/core_types.h */
    bool in_group;                /* counts together with the event before it */
    bool own_period;              /* the user gave it a period or frequency of its own */
    bool unsupported;             /* this machine lacks it, so it is not opened */
    bool has_recorded_name;       /* otherwise the name was derived from `attr` */
    bool is_from_trace;           /* its samples are made from a hardware trace */
};

/* Zeroed is empty. Events never move. */
struct event_list {
    ARRAY(struct event *) events;
    struct table by_id;
};

/* With an empty `name`, it is named after the attribute. */
struct event *event_list_add(struct event_list *list, const struct perf_event_attr *attr,
                             struct str name);
void event_list_add_id(struct event_list *list, struct event *event, uint64_t id);
/* NULL if no event owns the id. */
struct event *event_list_find(const struct event_list *list, uint64_t id);
/* Keeps the first of equal events, which would count twice. Call it before adding ids. */
void event_list_drop_repeats(struct event_list *list);
void event_list_deinit(struct event_list *list);

void event_rename(struct event *event, struct str name);

/* A dummy event takes no samples. It is opened for the mmap, comm and task records. */
static inline bool event_is_dummy(const struct event *event)
{
    return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

static inline bool event_is_traced_branch(const struct event *event)
{
    return event->is_from_trace && event->attr.config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
}

static inline bool event_is_clock(const struct event *event)
{
    return event->attr.type == PERF_TYPE_SOFTWARE &&
           (event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
            event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

static inline uint64_t event_clock_period_ns(const struct event *clock)
{
    return clock->attr.freq ? NS_PER_S / clock->attr.sample_freq : clock->attr.sample_period;
}

/* These occur only in the kernel, so they count nothing when limited to user space. */
static inline bool event_is_scheduling(const struct event *event)
{
    return event->attr.type == PERF_TYPE_SOFTWARE &&
           (event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
            event->attr.config == PERF_COUNT_SW_CPU_MIGRATIONS ||
            event->attr.config == PERF_COUNT_SW_CGROUP_SWITCHES);
}
