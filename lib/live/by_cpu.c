#include "live/by_cpu.h"

#include "base/cursor.h"
#include "live/attach.h"
#include "pmu/access.h"
#include "process/kernel_clock.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    EXITS_BETWEEN_REVIEWS = 16,
    REST_AFTER_REVIEW = 100, /* times as long as it took, which grows with the descriptors */
    /* It takes over when all of these are missing: */
    FEWEST_MISSING_PERIODS = 4,
    MISSING_PERCENT_OF_TARGET = 5,
    MISSING_PERCENT_OF_A_CPU = 1
};

/* Returns 0 or the errno. */
static int open_clocks(struct by_cpu *by_cpu, struct event *event, const task_ids *cpus,
                       struct descriptors *clocks)
{
    struct perf_event_attr attr = event->attr;
    attr.disabled = attr.exclude_idle = true;
    attr.enable_on_exec = false;
    array_each (cpu, cpus) {
        uint64_t id;
        if (!target_has_cpu(by_cpu->target, *cpu))
            continue;
        int fd = perf_open(&attr, -1, *cpu, -1, 0);
        if (fd < 0)
            return errno;
        array_push(&clocks->all, (struct descriptor){fd, *cpu, event, .stands_by = true});
        if (ioctl(fd, PERF_EVENT_IOC_ID, &id) < 0)
            return errno;
        table_add(&by_cpu->ids, id, TABLE_NUMBER(true));
    }
    return 0;
}

void by_cpu_init(struct by_cpu *by_cpu, struct descriptors *descriptors,
                 const struct target *target, const struct event_list *events, const task_ids *cpus)
{
    bool has_waits = events->events.items[0]->starts_wait;
    struct event *event = events->events.items[has_waits];
    *by_cpu = (struct by_cpu){
        .descriptors = descriptors, .target = target, .events = events, .clock = event};
    if (!target->processes.count || target->threads.count || !event_is_clock(event) ||
        (!has_waits && !event_is_dummy(events->events.items[1])))
        return;
    struct descriptors clocks = {0};
    int errnum = open_clocks(by_cpu, event, cpus, &clocks);
    if (errnum) {
        by_cpu->state = errno_is_denial(errnum) ? BY_CPU_FORBIDDEN : BY_CPU_UNSUITED;
    } else {
        by_cpu->state = BY_CPU_STANDING_BY;
        array_each (clock, &clocks.all)
            array_push(&descriptors->all, *clock);
        clocks.all.count = 0;
    }
    descriptors_deinit(&clocks);
}

void by_cpu_deinit(struct by_cpu *by_cpu)
{
    table_deinit(&by_cpu->ids);
}

static void switch_clocks(const struct by_cpu *by_cpu, bool standing_by, unsigned long request)
{
    array_each (descriptor, &by_cpu->descriptors->all)
        if (descriptor->stands_by == standing_by && descriptor->event == by_cpu->clock)
            ioctl(descriptor->fd, request, 0);
}

void by_cpu_take_over(struct by_cpu *by_cpu)
{
    if (by_cpu->state != BY_CPU_STANDING_BY || !by_cpu->is_enabled)
        return;
    switch_clocks(by_cpu, true, PERF_EVENT_IOC_ENABLE);
    by_cpu->since_ns = kernel_clock_now_ns();
    switch_clocks(by_cpu, false, PERF_EVENT_IOC_DISABLE);
    by_cpu->state = BY_CPU_IN_USE;
}

void by_cpu_enable_events(const struct by_cpu *by_cpu)
{
    descriptors_switch(by_cpu->descriptors, PERF_EVENT_IOC_ENABLE, false);
    if (by_cpu->state == BY_CPU_IN_USE) {
        switch_clocks(by_cpu, true, PERF_EVENT_IOC_ENABLE);
        switch_clocks(by_cpu, false, PERF_EVENT_IOC_DISABLE);
    }
}

static void give_up(struct by_cpu *by_cpu)
{
    if (by_cpu->state == BY_CPU_IN_USE) {
        if (by_cpu->is_enabled)
            descriptors_switch(by_cpu->descriptors, PERF_EVENT_IOC_ENABLE, false);
        by_cpu->until_ns = kernel_clock_now_ns();
        switch_clocks(by_cpu, true, PERF_EVENT_IOC_DISABLE);
    }
    by_cpu->state = BY_CPU_GIVEN_UP;
}

void by_cpu_count(struct by_cpu *by_cpu, struct str records)
{
    while (records.len && (by_cpu->state == BY_CPU_STANDING_BY || by_cpu->state == BY_CPU_IN_USE)) {
        struct str bytes = record_take_bytes(&records);
        const struct perf_event_header *header = (const void *)bytes.ptr;
        by_cpu->samples +=
            header->type == PERF_RECORD_SAMPLE &&
            event_list_find(by_cpu->events, bytes_u64_at(str_skip(bytes, sizeof *header), 0)) ==
                by_cpu->clock;
        if (header->type == PERF_RECORD_LOST)
            give_up(by_cpu);
    }
}

static struct by_cpu_review take_stock(const struct by_cpu *by_cpu, uint64_t exits)
{
    uint64_t now_ns = kernel_clock_now_ns();
    struct by_cpu_review review = {now_ns, exits, by_cpu->samples,
                                   attach_cpu_time_ns(by_cpu->descriptors, by_cpu->target)};
    review.next_at_ns = now_ns + REST_AFTER_REVIEW * (kernel_clock_now_ns() - now_ns);
    return review;
}

void by_cpu_start(struct by_cpu *by_cpu, uint64_t exits)
{
    by_cpu->is_enabled = true;
    if (by_cpu->state != BY_CPU_STANDING_BY)
        return;
    struct by_cpu_review now = take_stock(by_cpu, exits);
    by_cpu->reviewed.time_ns += now.time_ns - by_cpu->disabled.time_ns;
    by_cpu->reviewed.exits += now.exits - by_cpu->disabled.exits;
    by_cpu->reviewed.cpu_time_ns += now.cpu_time_ns - by_cpu->disabled.cpu_time_ns;
    if (!by_cpu->reviewed.next_at_ns)
        by_cpu->reviewed.next_at_ns = now.next_at_ns;
}

void by_cpu_pause(struct by_cpu *by_cpu, uint64_t exits)
{
    by_cpu->is_enabled = false;
    if (by_cpu->state == BY_CPU_STANDING_BY)
        by_cpu->disabled = take_stock(by_cpu, exits);
}

bool by_cpu_is_review_due(const struct by_cpu *by_cpu, uint64_t exits)
{
    const struct by_cpu_review *last = &by_cpu->reviewed;
    return by_cpu->state == BY_CPU_STANDING_BY && by_cpu->is_enabled &&
           exits >= last->exits + EXITS_BETWEEN_REVIEWS &&
           kernel_clock_now_ns() >= last->next_at_ns;
}

void by_cpu_review(struct by_cpu *by_cpu, uint64_t exits)
{
    const struct by_cpu_review before = by_cpu->reviewed;
    const struct by_cpu_review after = take_stock(by_cpu, exits);
    by_cpu->reviewed = after;
    uint64_t used_ns = after.cpu_time_ns - before.cpu_time_ns;
    uint64_t period_ns = event_clock_period_ns(by_cpu->clock);
    uint64_t sampled_ns = (after.samples - before.samples) * period_ns;
    uint64_t missing_ns = used_ns > sampled_ns ? used_ns - sampled_ns : 0;
    if (100 * missing_ns <= MISSING_PERCENT_OF_TARGET * used_ns ||
        100 * missing_ns <= MISSING_PERCENT_OF_A_CPU * (after.time_ns - before.time_ns))
        return;
    if (missing_ns >= FEWEST_MISSING_PERIODS * period_ns) {
        by_cpu_take_over(by_cpu);
        return;
    }
    /* Too little to tell by, so the next review takes in this time as well. */
    by_cpu->reviewed = before;
    by_cpu->reviewed.exits = exits;
    by_cpu->reviewed.next_at_ns = after.next_at_ns;
}

bool by_cpu_admit(const struct by_cpu *by_cpu, struct record *sample)
{
    uint64_t since_ns = by_cpu->since_ns;
    uint64_t until_ns = by_cpu->until_ns;
    if (!since_ns || sample->event != by_cpu->clock)
        return true;
    sample->sample.may_be_foreign = table_get(&by_cpu->ids, sample->id).number;
    bool was_in_use = sample->time_ns >= since_ns && (!until_ns || sample->time_ns < until_ns);
    return sample->sample.may_be_foreign == was_in_use;
}
