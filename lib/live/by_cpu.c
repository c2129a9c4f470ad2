#include "live/by_cpu.h"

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
    struct event *event = events->events.items[0];
    *by_cpu = (struct by_cpu){.descriptors = descriptors, .target = target};
    if (!target->processes.count || target->threads.count || !event_is_clock(event) ||
        !event_is_dummy(events->events.items[1]))
        return;
    struct descriptors clocks = {0};
    int errnum = open_clocks(by_cpu, event, cpus, &clocks);
    if (errnum) {
        by_cpu->state = errno_is_denial(errnum) ? BY_CPU_FORBIDDEN : BY_CPU_UNSUITED;
    } else {
        by_cpu->state = BY_CPU_STANDING_BY;
        by_cpu->period_ns = event_clock_period_ns(event);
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
        if (descriptor->stands_by == standing_by && !event_is_dummy(descriptor->event))
            ioctl(descriptor->fd, request, 0);
}

static void take_over(struct by_cpu *by_cpu)
{
    switch_clocks(by_cpu, true, PERF_EVENT_IOC_ENABLE);
    by_cpu->since_ns = kernel_clock_now_ns();
    switch_clocks(by_cpu, false, PERF_EVENT_IOC_DISABLE);
    by_cpu->state = BY_CPU_IN_USE;
}

static void give_up(struct by_cpu *by_cpu)
{
    if (by_cpu->state == BY_CPU_IN_USE) {
        /* Twice, as a thread that starts meanwhile may inherit its clock as it was before. */
        switch_clocks(by_cpu, false, PERF_EVENT_IOC_ENABLE);
        switch_clocks(by_cpu, false, PERF_EVENT_IOC_ENABLE);
        by_cpu->until_ns = kernel_clock_now_ns();
        switch_clocks(by_cpu, true, PERF_EVENT_IOC_DISABLE);
    }
    by_cpu->state = BY_CPU_GIVEN_UP;
}

void by_cpu_count(struct by_cpu *by_cpu, struct str records)
{
    while (records.len && (by_cpu->state == BY_CPU_STANDING_BY || by_cpu->state == BY_CPU_IN_USE)) {
        const struct perf_event_header *header = (const void *)record_take_bytes(&records).ptr;
        by_cpu->samples += header->type == PERF_RECORD_SAMPLE;
        if (header->type == PERF_RECORD_LOST)
            give_up(by_cpu);
    }
}

void by_cpu_start(struct by_cpu *by_cpu, uint64_t exits)
{
    if (by_cpu->state != BY_CPU_STANDING_BY)
        return;
    uint64_t now_ns = kernel_clock_now_ns();
    by_cpu->reviewed = (struct by_cpu_review){
        now_ns, exits, by_cpu->samples, attach_cpu_time_ns(by_cpu->descriptors, by_cpu->target)};
    by_cpu->reviewed.next_at_ns = now_ns + REST_AFTER_REVIEW * (kernel_clock_now_ns() - now_ns);
}

bool by_cpu_is_review_due(const struct by_cpu *by_cpu, uint64_t exits)
{
    const struct by_cpu_review *last = &by_cpu->reviewed;
    return by_cpu->state == BY_CPU_STANDING_BY && last->time_ns &&
           exits >= last->exits + EXITS_BETWEEN_REVIEWS &&
           kernel_clock_now_ns() >= last->next_at_ns;
}

void by_cpu_review(struct by_cpu *by_cpu, uint64_t exits)
{
    const struct by_cpu_review before = by_cpu->reviewed;
    by_cpu_start(by_cpu, exits);
    const struct by_cpu_review after = by_cpu->reviewed;
    uint64_t used_ns = after.cpu_time_ns - before.cpu_time_ns;
    uint64_t sampled_ns = (after.samples - before.samples) * by_cpu->period_ns;
    uint64_t missing_ns = used_ns > sampled_ns ? used_ns - sampled_ns : 0;
    if (100 * missing_ns <= MISSING_PERCENT_OF_TARGET * used_ns ||
        100 * missing_ns <= MISSING_PERCENT_OF_A_CPU * (after.time_ns - before.time_ns))
        return;
    if (missing_ns >= FEWEST_MISSING_PERIODS * by_cpu->period_ns) {
        take_over(by_cpu);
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
    if (!since_ns)
        return true;
    sample->sample.may_be_foreign = table_get(&by_cpu->ids, sample->id).number;
    bool was_in_use = sample->time_ns >= since_ns && (!until_ns || sample->time_ns < until_ns);
    return sample->sample.may_be_foreign == was_in_use;
}
