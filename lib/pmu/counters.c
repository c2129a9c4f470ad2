#include "pmu/counters.h"

#include "pmu/access.h"
#include "pmu/core_types.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

void counters_plan(struct event_list *events, struct counting how, const struct notices *notices)
{
    bool limited = false;
    array_each (item, &events->events) {
        struct event *event = *item;
        event->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        event->attr.enable_on_exec = how.from_exec;
        event->attr.sample_period = event->attr.freq = 0;
        limited |= access_limit_to_user(event);
        event->unsupported = event->attr.type != PERF_TYPE_TRACEPOINT &&
                             errno_is_unsupported(core_types_try(event, how.on_tasks));
        core_types_report(event, "its count is of the others alone", notices);
        if (event_is_clock(event) && !event->unit) {
            event->unit = memory_strdup("msec");
            event->scale = 1 / (double)NS_PER_MS;
        }
    }
    SCOPED_BUFFER(remedy);
    access_add_paranoid_remedy(&remedy, 1);
    if (limited)
        notice(
            notices,
            "events marked :u leave out what happens in the kernel, as context switches all do: %s",
            buffer_cstr(&remedy));
}

void counters_switch(const struct counters *counters, bool enable)
{
    descriptors_switch(&counters->descriptors,
                       enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, false);
}

static void add_reading(const struct counters *counters, const struct descriptor *descriptor,
                        struct raw_reading *last, struct reading *sum)
{
    struct raw_reading now;
    if (read(descriptor->fd, &now, sizeof now) != sizeof now) {
        /* A pinned event that found no counter has nothing to read: it is enabled and never ran. */
        now = *last;
        now.enabled_ns++;
    }
    sum->value += (double)(now.value - last->value);
    sum->running_ns += now.running_ns - last->running_ns;
    if (!counters->can_scale)
        sum->enabled_ns = sum->running_ns;
    else if (!descriptor->takes_turns)
        sum->enabled_ns += now.enabled_ns - last->enabled_ns;
    *last = now;
}

void counters_read(struct counters *counters, struct reading *readings)
{
    array_extend_zeroed(&counters->last, counters->descriptors.all.count);
    memset(readings, 0, counters->events->events.count * sizeof *readings);
    for (size_t i = 0; i < counters->last.count; i++) {
        const struct descriptor *descriptor = &counters->descriptors.all.items[i];
        add_reading(counters, descriptor, &counters->last.items[i],
                    &readings[descriptor->event->index]);
    }
    array_each (event, &counters->events->events) {
        struct reading *sum = &readings[(*event)->index];
        /* Counters that take turns are not read at the same instant. */
        sum->enabled_ns = MAX(sum->enabled_ns, sum->running_ns);
        /* Its time on a type of core that lacks it cannot be told from time with no counter. */
        if (sum->running_ns && !((*event)->refusing_core_types && counters->is_on_tasks))
            sum->value *= (double)sum->enabled_ns / (double)sum->running_ns;
        if ((*event)->unit)
            sum->value *= (*event)->scale;
    }
}

void counters_close(struct counters *counters)
{
    descriptors_deinit(&counters->descriptors);
    array_deinit(&counters->last);
}
