#include "live/recorder.h"

#include "base/clock.h"
#include "base/system.h"
#include "live/attach.h"
#include "live/feeder.h"
#include "live/plan.h"
#include "live/task_watcher.h"
#include "live/urgency.h"
#include "live/wait_rings.h"
#include "process/kernel_clock.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

/* A record is stamped a moment before it shows in its ring. */
#define IN_FLIGHT_NS (200 * NS_PER_US)
/* Room for two of the largest records. */
#define SMALLEST_RING (128 * KIB)
#define SHORTEST_BATCH_NS (50 * NS_PER_MS)
#define SHORTEST_GLANCE_NS (3 * NS_PER_MS)
/*
 * A virtual machine's memory says what its frames are, but only until it collects or exits. Each
 * walk of a batch starts with cold caches, so those are rarer once it has proved not to be brief.
 */
#define NEW_VM_GLANCE_NS (4 * NS_PER_MS)
#define VM_GLANCE_NS (16 * NS_PER_MS)
#define VM_IS_NEW_FOR_NS NS_PER_S
/* The rings of waits wake nobody. A wait that has no sample must be read while it lasts. */
#define WAITS_GLANCE_NS (8 * NS_PER_MS)
#define QUICK_WAITS_GLANCE_NS (2 * NS_PER_MS)
#define READ_WAITS_FOR_NS (100 * NS_PER_MS)
enum {
    GLANCES_IN_RUN = 200
};

struct recorder {
    struct recorder_options options;
    struct descriptors descriptors;
    task_ids cpus;
    struct rings *rings;
    struct wait_rings waits;
    struct task_watcher *watcher;   /* NULL if the records of tasks go through `rings` too */
    struct pinned_readers *readers; /* may be NULL */
    struct by_cpu by_cpu;
    struct feeder *feeder;
    uint64_t attached_ns; /* by CLOCK_BOOTTIME */
    bool is_enabled;
    uint64_t switched_ns; /* when `is_enabled` changed; 0 once the feeder has been told */
    uint64_t enabled_at_ns, drained_until_ns, passed_on_ns;
    uint64_t reads_waits_until_ns; /* the sink needs its turns then, even with no records */
    uint64_t cpu_time_ns;          /* the target's, in the times of sampling that are over */
    uint64_t cpu_time_before_ns;   /* all that it had when the last of those times began */
    struct buffer batch, task_records, wait_records;
};

static bool has_task_ring(const struct recorder *recorder, const struct event *event)
{
    return recorder->watcher && event_is_dummy(event);
}

static bool measures_waits(const struct recorder *recorder)
{
    return recorder->options.events->events.items[0]->starts_wait;
}

static bool connect_all(struct recorder *recorder, struct error *error)
{
    array_each (descriptor, &recorder->descriptors.all) {
        uint64_t id;
        if (ioctl(descriptor->fd, PERF_EVENT_IOC_ID, &id) < 0)
            return fail_errno(error, errno, "%s: cannot read its id", descriptor->event->name);
        event_list_add_id(recorder->options.events, descriptor->event, id);
        struct rings *rings =
            wait_rings_are_for(descriptor->event) ? recorder->waits.rings : recorder->rings;
        if (!(has_task_ring(recorder, descriptor->event)
                  ? task_watcher_connect(recorder->watcher, descriptor->fd, descriptor->cpu, error)
                  : rings_connect(rings, descriptor->fd, descriptor->cpu, error)))
            return false;
    }
    return true;
}

static struct rings *create_rings(const struct recorder *recorder, bool for_waits,
                                  struct error *error)
{
    const struct recorder_options *options = &recorder->options;
    size_t asked = options->ring_size;
    struct rings_options rings = {&recorder->cpus,
                                  asked
                                      ? asked
                                      : plan_ring_size(options->events, recorder->cpus.count,
                                                       target_is_tasks(options->target), for_waits),
                                  asked ? asked : SMALLEST_RING,
                                  .hides_losses = for_waits,
                                  .workers = options->workers,
                                  .prototype = &options->events->events.items[0]->attr};
    return rings_create(&rings, error);
}

static bool open_all(struct recorder *recorder, struct error *error)
{
    task_ids *cpus = &recorder->cpus;
    const struct recorder_options *options = &recorder->options;
    array_each (event, &options->events->events)
        (*event)->attr.enable_on_exec =
            options->target->starts_at_exec && (!options->starts_late || event_is_dummy(*event));
    if (!online_cpus(cpus, error) ||
        !attach_events(&recorder->descriptors, options->target, options->events, cpus, true, error))
        return false;
    /* Titles cannot do without it, so then it has the first claim on locked memory. */
    if (options->titles)
        recorder->watcher = task_watcher_create(cpus, options->events, options->titles);
    recorder->rings = create_rings(recorder, false, error);
    if (!recorder->rings)
        return false;
    if (wait_rings_are_for(options->events->events.items[0])) {
        recorder->waits =
            (struct wait_rings){create_rings(recorder, true, error), options->wait_budget,
                                &recorder->descriptors, cpus->count};
        if (!recorder->waits.rings)
            return false;
    }
    if (!recorder->watcher)
        recorder->watcher = task_watcher_create(cpus, options->events, options->titles);
    by_cpu_init(&recorder->by_cpu, &recorder->descriptors, options->target, options->events, cpus);
    struct pinned_readers_options readers = {.reads = options->held_reads,
                                             .interpreters = options->interpreters,
                                             .target = options->target,
                                             .events = options->events,
                                             .descriptors = &recorder->descriptors,
                                             .rings = recorder->rings,
                                             .wait_rings = recorder->waits.rings,
                                             .cpus = cpus,
                                             .wake_fd = options->wake_fd};
    recorder->readers = pinned_readers_create(&readers);
    return connect_all(recorder, error);
}

struct recorder *recorder_create(const struct recorder_options *options, struct error *error)
{
    struct recorder *recorder = memory_new(struct recorder);
    recorder->options = *options;
    recorder->attached_ns = clock_read_ns(CLOCK_BOOTTIME);
    if (open_all(recorder, error))
        return recorder;
    recorder_destroy(recorder);
    return NULL;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    feeder_destroy(recorder->feeder);
    pinned_readers_destroy(recorder->readers);
    by_cpu_deinit(&recorder->by_cpu);
    descriptors_deinit(&recorder->descriptors);
    task_watcher_destroy(recorder->watcher);
    rings_destroy(recorder->rings);
    rings_destroy(recorder->waits.rings);
    array_deinit(&recorder->cpus);
    buffer_deinit(&recorder->task_records);
    buffer_deinit(&recorder->wait_records);
    buffer_deinit(&recorder->batch);
    free(recorder);
}

bool recorder_start(struct recorder *recorder, struct record_sink *sink, struct error *error)
{
    /* The dummy events are running before /proc is read, so nothing changes unseen in between. */
    recorder->is_enabled =
        recorder->options.target->starts_at_exec && !recorder->options.starts_late;
    struct feeder_options options = {.recorder = &recorder->options,
                                     .descriptors = &recorder->descriptors,
                                     .cpus = &recorder->cpus,
                                     .has_task_rings = recorder->watcher,
                                     .starts_enabled = recorder->is_enabled,
                                     .attached_ns = recorder->attached_ns,
                                     .by_cpu = &recorder->by_cpu,
                                     .readers = recorder->readers,
                                     .sink = sink};
    recorder->feeder = feeder_start(&options, error);
    if (!recorder->feeder ||
        (recorder->watcher && !task_watcher_start(recorder->watcher, sink, error)))
        return false;
    urgency_raise();
    recorder->enabled_at_ns = clock_now_ns();
    if (recorder->is_enabled)
        by_cpu_start(&recorder->by_cpu, 0);
    return true;
}

static uint64_t read_cpu_time_ns(const struct recorder *recorder)
{
    const struct target *target = recorder->options.target;
    return target->processes.count && !target->threads.count
               ? attach_cpu_time_ns(&recorder->descriptors, target)
               : 0;
}

static void start_sampling(struct recorder *recorder)
{
    by_cpu_enable_events(&recorder->by_cpu);
    recorder->enabled_at_ns = clock_now_ns();
    recorder->cpu_time_before_ns = read_cpu_time_ns(recorder);
    by_cpu_start(&recorder->by_cpu, task_watcher_count_exits(recorder->watcher));
}

static void stop_sampling(struct recorder *recorder)
{
    recorder->cpu_time_ns += read_cpu_time_ns(recorder) - recorder->cpu_time_before_ns;
    descriptors_switch(&recorder->descriptors, PERF_EVENT_IOC_DISABLE, false);
    by_cpu_pause(&recorder->by_cpu, task_watcher_count_exits(recorder->watcher));
}

void recorder_switch(struct recorder *recorder, bool enable)
{
    if (recorder->is_enabled == enable)
        return;
    recorder->is_enabled = enable;
    recorder->switched_ns = kernel_clock_now_ns();
    (enable ? start_sampling : stop_sampling)(recorder);
}

bool recorder_may_switch(const struct recorder *recorder)
{
    return !recorder->switched_ns && !feeder_seeks_blocked(recorder->feeder);
}

static bool drain(struct recorder *recorder, struct batch_notes notes, struct error *error)
{
    uint64_t until_ns = notes.until_ns;
    notes.until_ns = MIN(until_ns, kernel_clock_now_ns());
    if (recorder->watcher)
        notes.tasks_lost = task_watcher_take(recorder->watcher, until_ns, &recorder->task_records);
    struct str others = buffer_str(&recorder->task_records);
    if (recorder->waits.rings) {
        recorder->wait_records.len = 0;
        rings_drain(recorder->waits.rings, recorder->options.events, until_ns, others,
                    &recorder->wait_records);
        others = buffer_str(&recorder->wait_records);
    }
    rings_drain(recorder->rings, recorder->options.events, until_ns, others, &recorder->batch);
    wait_rings_count(&recorder->waits, buffer_str(&recorder->batch));
    struct time_span full = rings_take_full_span(recorder->rings);
    if (!recorder->watcher)
        notes.tasks_lost = full;
    if (measures_waits(recorder))
        notes.switches_lost = full;
    by_cpu_count(&recorder->by_cpu, buffer_str(&recorder->batch));
    recorder->drained_until_ns = notes.until_ns;
    if (recorder->batch.len && measures_waits(recorder))
        recorder->reads_waits_until_ns = notes.until_ns + READ_WAITS_FOR_NS;
    return feeder_put(recorder->feeder, &recorder->batch, &notes, error);
}

/* Puts a record of ours in its place among the kernel's. Its time is a moment ago. */
static bool mark(struct recorder *recorder, uint32_t type, uint64_t time_ns, struct error *error)
{
    struct timespec rest = {.tv_nsec = IN_FLIGHT_NS};
    TEMP_FAILURE_RETRY(nanosleep(&rest, &rest));
    return drain(recorder, (struct batch_notes){time_ns, .mark = type}, error);
}

static bool mark_any_switch(struct recorder *recorder, struct error *error)
{
    uint64_t time_ns = recorder->switched_ns;
    recorder->switched_ns = 0;
    return !time_ns ||
           mark(recorder, recorder->is_enabled ? RECORD_ENABLED : RECORD_STOPPED, time_ns, error);
}

bool recorder_switch_output(struct recorder *recorder, struct error *error)
{
    return mark_any_switch(recorder, error) &&
           mark(recorder, RECORD_SWITCH_OUTPUT, kernel_clock_now_ns(), error);
}

/* For the rings that have had no record since they were full, as their threads have moved on. */
static bool report_silent_overflows(struct recorder *recorder, struct error *error)
{
    for (int cpu; (cpu = rings_take_silent_overflow(recorder->rings)) >= 0;) {
        struct batch_notes notes = {recorder->drained_until_ns, .cpu = cpu};
        array_each (descriptor, &recorder->descriptors.all)
            if (descriptor->cpu == cpu && !has_task_ring(recorder, descriptor->event) &&
                !wait_rings_are_for(descriptor->event))
                notes.lost_on_cpu += descriptor_read(descriptor).lost;
        if (!feeder_put(recorder->feeder, &recorder->batch, &notes, error))
            return false;
    }
    return true;
}

static uint64_t time_between_vm_walks_ns(const struct recorder *recorder)
{
    const struct interpreted_processes *processes = recorder->options.interpreters.processes;
    uint64_t met_ns = processes ? interpreted_processes_met_vm_ns(processes) : 0;
    if (!met_ns)
        return UINT64_MAX;
    return clock_now_ns() < met_ns + VM_IS_NEW_FOR_NS ? NEW_VM_GLANCE_NS : VM_GLANCE_NS;
}

/* UINT64_MAX if the records can wait until a ring is filling up. */
static uint64_t time_between_walks_ns(const struct recorder *recorder)
{
    const struct wait_rings *waits = &recorder->waits;
    if (!recorder->is_enabled)
        return UINT64_MAX;
    if (!measures_waits(recorder))
        return time_between_vm_walks_ns(recorder);
    return MIN(time_between_vm_walks_ns(recorder),
               waits->budget && !waits->is_thinning ? WAITS_GLANCE_NS : QUICK_WAITS_GLANCE_NS);
}

static void thin_waits(struct recorder *recorder)
{
    uint64_t now_ns = clock_now_ns();
    if (!recorder->is_enabled)
        return;
    if (recorder->waits.is_thinning)
        by_cpu_take_over(&recorder->by_cpu);
    if (wait_rings_thin(&recorder->waits, now_ns) && recorder->readers)
        wait_rings_note_cost(&recorder->waits, pinned_readers_mute_waits(
                                                   recorder->readers, recorder->waits.is_paused));
}

/*
 * Deep stacks and brief threads are missed until they have been noticed. A glance at the rings now
 * and then keeps that time to a small part of the run.
 */
static uint64_t time_between_glances_ns(const struct recorder *recorder)
{
    uint64_t between_walks_ns = time_between_walks_ns(recorder);
    if (!recorder->is_enabled || time_between_vm_walks_ns(recorder) != UINT64_MAX ||
        (!recorder->readers && recorder->by_cpu.state != BY_CPU_STANDING_BY))
        return between_walks_ns;
    return MIN(between_walks_ns, MAX((clock_now_ns() - recorder->enabled_at_ns) / GLANCES_IN_RUN,
                                     SHORTEST_GLANCE_NS));
}

static bool has_news(const struct recorder *recorder)
{
    return recorder->drained_until_ns < recorder->reads_waits_until_ns ||
           !rings_are_empty(recorder->rings) ||
           (recorder->waits.rings && !rings_are_empty(recorder->waits.rings));
}

static bool wait_for_records(const struct recorder *recorder, int control_fd, uint64_t timeout_ns)
{
    int wake_fd = recorder->options.wake_fd;
    bool has_signals = recorder->readers && pinned_readers_are_on(recorder->readers);
    uint64_t rate = has_signals && recorder->watcher && recorder->is_enabled
                        ? plan_most_bytes_a_second(recorder->options.events)
                        : 0;
    return rate ? rings_wait_by_rate(recorder->rings, rate, wake_fd, control_fd, timeout_ns)
                : rings_wait(recorder->rings, wake_fd, control_fd, timeout_ns);
}

/* At high rates, the later stages would otherwise spend their time in waking for small batches. */
static bool may_hold_batch(struct recorder *recorder, uint64_t now_ns, uint64_t deadline_ns)
{
    if (now_ns < deadline_ns && now_ns < recorder->passed_on_ns + SHORTEST_BATCH_NS)
        return true;
    recorder->passed_on_ns = now_ns;
    return false;
}

bool recorder_pump(struct recorder *recorder, int control_fd, uint64_t timeout_ns,
                   struct error *error)
{
    if (!mark_any_switch(recorder, error))
        return false;
    uint64_t now_ns = clock_now_ns();
    uint64_t deadline_ns = now_ns + timeout_ns;
    for (bool is_early = true; is_early;) {
        uint64_t wait_ns = MIN(deadline_ns - now_ns, time_between_glances_ns(recorder));
        bool was_woken =
            wait_for_records(recorder, recorder_may_switch(recorder) ? control_fd : -1, wait_ns);
        now_ns = clock_now_ns();
        is_early = !was_woken && now_ns < deadline_ns;
        thin_waits(recorder);
        bool needs_walk = recorder->readers && pinned_readers_glance(recorder->readers);
        needs_walk |= time_between_walks_ns(recorder) != UINT64_MAX && has_news(recorder);
        uint64_t exits = task_watcher_count_exits(recorder->watcher);
        bool needs_review = by_cpu_is_review_due(&recorder->by_cpu, exits);
        if (is_early && !needs_walk && !needs_review)
            continue;
        bool may_hold = is_early || may_hold_batch(recorder, now_ns, deadline_ns);
        if (!report_silent_overflows(recorder, error) ||
            !drain(recorder, (struct batch_notes){kernel_clock_now_ns() - IN_FLIGHT_NS, may_hold},
                   error))
            return false;
        if (needs_review)
            by_cpu_review(&recorder->by_cpu, exits);
    }
    return true;
}

bool recorder_stop(struct recorder *recorder, struct losses *losses, struct error *error)
{
    if (!mark_any_switch(recorder, error))
        return false;
    if (recorder->is_enabled)
        stop_sampling(recorder);
    uint64_t stopped_ns = kernel_clock_now_ns();
    descriptors_switch(&recorder->descriptors, PERF_EVENT_IOC_DISABLE, true);
    if (!drain(recorder, (struct batch_notes){UINT64_MAX}, error) ||
        !report_silent_overflows(recorder, error) ||
        !feeder_finish(recorder->feeder, stopped_ns, losses, error))
        return false;
    losses->cpu_time_ns = recorder->cpu_time_ns;
    losses->lacks_privilege_for_brief_tasks = recorder->by_cpu.state == BY_CPU_FORBIDDEN;
    losses->rings_could_be_larger = losses->overflowed && rings_could_be_larger(recorder->rings);
    return true;
}
