#include "live/plan.h"

#include "base/file.h"
#include "live/wait_rings.h"
#include "pmu/access.h"
#include "pmu/core_types.h"
#include "pmu/event_syntax.h"
#include "process/proc.h"
#include "samples/event_name.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#define SMALLEST_RING (512 * KIB)
#define LARGEST_RING (32 * MIB)
#define RING_OF_SWITCHES (4 * MIB)
#define ALL_RINGS (512 * MIB)
/* Some tasks seldom fill a large machine, which then has CPUs to drain their rings at once. */
#define ALL_RINGS_OF_TASKS (64 * MIB)
enum {
    RING_HOLDS_MS = 200,
    SAMPLE_SIZE_WITHOUT_STACK = 512,
    SHORTEST_CLOCK_PERIOD_NS = 10000,
    MOST_CPUS_IN_BUDGET = 16 /* pflame(7) states this */
};

#define COMMON_FIELDS                                                                              \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

static void set_common(struct perf_event_attr *attr)
{
    attr->sample_type |= COMMON_FIELDS;
    attr->sample_id_all = true;
    /* The clock of jitdump, and one that this process can read to know what is safe to drain. */
    attr->use_clockid = true;
    attr->clockid = CLOCK_MONOTONIC;
    /* Linux 6.0: the only way to learn of losses that no later record got to report. */
    struct perf_event_attr probe = {
        .type = PERF_TYPE_SOFTWARE, .exclude_kernel = true, .read_format = PERF_FORMAT_LOST};
    attr->read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    if (perf_try(&probe) == 0)
        attr->read_format |= PERF_FORMAT_LOST;
}

static uint64_t allowed_frequency(const struct plan *plan)
{
    uint64_t wanted = plan->frequency ? plan->frequency : DEFAULT_FREQUENCY;
    long long most;
    if (!file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", &most) ||
        wanted <= (uint64_t)most)
        return wanted;
    notice(plan->notices,
           "sampling at %lld Hz, not %" PRIu64 ": that is kernel.perf_event_max_sample_rate", most,
           wanted);
    return (uint64_t)most;
}

static void set_rate(struct event *event, uint64_t period, uint64_t frequency)
{
    struct perf_event_attr *attr = &event->attr;
    if (!event->own_period) {
        attr->freq = !period && attr->type != PERF_TYPE_TRACEPOINT;
        attr->sample_period = attr->freq ? frequency : MAX(period, 1);
    }
    /* Asked for the period, the kernel samples every occurrence of a software event. */
    if (attr->freq || attr->sample_period == 1)
        attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static void set_stacks(const struct plan *plan, struct perf_event_attr *attr)
{
    /* Recent kernels take a chain that may hold kernel addresses as a request to see the kernel. */
    attr->exclude_callchain_kernel = attr->exclude_kernel;
    if (plan->stacks != STACKS_NONE)
        attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (plan->stacks == STACKS_CFI) {
        attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr->sample_regs_user = plan->register_mask;
        attr->sample_stack_user = plan->stack_copy;
    } else if (plan->stacks == STACKS_FRAME_POINTER && plan->link_mask) {
        attr->sample_type |= PERF_SAMPLE_REGS_USER;
        attr->sample_regs_user = plan->link_mask;
    } else if (plan->stacks == STACKS_LBR) {
        attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
        attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
                                   PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_NO_FLAGS;
    }
}

static void fall_back_to_clock(const struct plan *plan, struct event *event)
{
    struct perf_event_attr *attr = &event->attr;
    notice(plan->notices,
           "this machine cannot sample %s, as it has no hardware counters; using cpu-clock%s",
           event->name, attr->freq ? "" : ", whose period is in nanoseconds");
    attr->type = PERF_TYPE_SOFTWARE;
    attr->config = PERF_COUNT_SW_CPU_CLOCK;
    attr->precise_ip = 0;
    const char *modifier = attr->exclude_user ? "cpu-clock:k" : "cpu-clock";
    event_rename(event, str_from(attr->exclude_kernel ? "cpu-clock:u" : modifier));
}

/* A PMU has to declare that it gives them, as software events and old kernels do not. */
static void add_extended_registers(const struct plan *plan, struct event *event)
{
    if (plan->stacks != STACKS_CFI || !plan->extended_mask)
        return;
    struct event trial = *event;
    trial.attr.sample_regs_user |= plan->extended_mask;
    if (core_types_try(&trial, true) == 0 &&
        trial.refusing_core_types == event->refusing_core_types)
        event->attr.sample_regs_user = trial.attr.sample_regs_user;
}

static bool fit_to_machine(const struct plan *plan, struct event *event, bool *user_only,
                           struct error *error)
{
    struct perf_event_attr *attr = &event->attr;
    bool limited = access_limit_to_user(event);
    *user_only |= limited;
    /* Such an event would open, and never fire. Blocked threads can be read instead. */
    event->unsupported |= limited && event->starts_wait;
    if (limited && event_is_scheduling(event) && !event->starts_wait) {
        SCOPED_BUFFER(remedy);
        access_add_paranoid_remedy(&remedy, 1);
        return fail(error, "%s happens in the kernel, which this user may not see: %s", event->name,
                    buffer_cstr(&remedy));
    }
    if (attr->type == PERF_TYPE_TRACEPOINT)
        return true;
    bool is_missing;
    while (((is_missing = errno_is_unsupported(core_types_try(event, true))) ||
            event->refusing_core_types) &&
           attr->precise_ip)
        attr->precise_ip--;
    core_types_report(event, "nothing that runs on them is sampled", plan->notices);
    if (!is_missing) {
        add_extended_registers(plan, event);
        return true;
    }
    if (plan->stacks == STACKS_LBR)
        return fail(
            error,
            "--call-graph lbr: this machine has no hardware call stacks (Intel LBR) for %s; "
            "the default unwinder needs none",
            event->name);
    if (attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_CPU_CYCLES)
        fall_back_to_clock(plan, event);
    return true;
}

void plan_add_waiting(struct event_list *events, bool and_running)
{
    struct str name = and_running ? STR(EVENT_WALL_CLOCK) : STR(EVENT_OFF_CPU);
    struct perf_event_attr switches = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES, .sample_period = 1};
    struct event *event = event_list_add(events, &switches, name);
    event->starts_wait = event->own_period = true;
    struct perf_event_attr clock = {
        .type = PERF_TYPE_SOFTWARE, .sample_type = PERF_SAMPLE_PERIOD, .exclude_idle = true};
    if (and_running)
        event_list_add(events, &clock, name);
}

/* NULL on failure. */
static struct event *add_tracepoint(struct event_list *events, struct str name, struct error *error)
{
    if (!event_syntax_parse(events, name, error))
        return NULL;
    struct event *event = array_last(&events->events);
    event->attr.sample_period = 1;
    event->attr.sample_type = PERF_SAMPLE_RAW;
    event->own_period = true;
    return event;
}

bool plan_add_wakers(struct event_list *events, struct error *error)
{
    struct event *event = add_tracepoint(events, STR(EVENT_WAKING), error);
    if (event)
        event->ends_wait = true;
    return event;
}

/* It fires on the whole machine, for interrupts and other programs, and takes no user stacks. */
static bool add_outside_wakers(struct event_list *events, struct error *error)
{
    struct event *event = add_tracepoint(events, STR(EVENT_WAKING), error);
    if (!event)
        return false;
    event->ends_wait = event->is_auxiliary = true;
    event->attr.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN;
    event->attr.exclude_callchain_user = true;
    set_common(&event->attr);
    return true;
}

/* The records of switches must not share the rings of waits, so another event asks for them. */
static bool add_switch_records(struct event_list *events, bool has_wakers, struct error *error)
{
    /* It never fires, and a dummy event would be taken for the one that tracks tasks. */
    struct perf_event_attr idle = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_EMULATION_FAULTS,
                                   .exclude_kernel = true,
                                   .exclude_hv = true};
    /* The tracepoint has both ids of each thread that blocks. See resolve/wakers.h. */
    struct event *event =
        has_wakers && !proc_sees_all_tasks()
            ? add_tracepoint(events, STR("sched:sched_switch"), error)
            : event_list_add(events, &idle, str_from(events->events.items[0]->name));
    if (!event)
        return false;
    event->is_auxiliary = true;
    event->attr.context_switch = true;
    set_common(&event->attr);
    return true;
}

static void add_tracking_event(struct event_list *events, bool user_only)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .sample_period = 1,
                                   .exclude_kernel = true,
                                   .exclude_hv = true,
                                   .mmap = true,
                                   .mmap2 = true,
                                   .comm = true,
                                   .comm_exec = true,
                                   .task = true};
    set_common(&attr);
    struct perf_event_attr since_5_12 = attr;
    perf_attr_add_flags(&since_5_12, PERF_ATTR_BUILD_ID | (user_only ? 0 : PERF_ATTR_KSYMBOL));
    event_list_add(events, perf_try(&since_5_12) == EINVAL ? &attr : &since_5_12, STR("dummy"));
}

bool plan_events(const struct plan *plan, struct event_list *events, bool *user_only,
                 struct error *error)
{
    uint64_t frequency = plan->period ? 0 : allowed_frequency(plan);
    *user_only = false;
    array_each (item, &events->events) {
        struct event *event = *item;
        struct perf_event_attr *attr = &event->attr;
        set_common(attr);
        attr->sample_type |=
            PERF_SAMPLE_IP | (attr->type == PERF_TYPE_TRACEPOINT ? PERF_SAMPLE_RAW : 0U);
        if (plan->exclude_idle && attr->type == PERF_TYPE_SOFTWARE)
            attr->exclude_idle = true;
        set_rate(event, plan->period, frequency);
        set_stacks(plan, attr);
        if (!fit_to_machine(plan, event, user_only, error))
            return false;
        if (event_is_clock(event) && !attr->freq &&
            attr->sample_period < SHORTEST_CLOCK_PERIOD_NS) {
            notice(plan->notices,
                   "%s: the period is %d ns, the shortest that the kernel's timer keeps",
                   event->name, SHORTEST_CLOCK_PERIOD_NS);
            attr->sample_period = SHORTEST_CLOCK_PERIOD_NS;
        }
    }
    event_list_drop_repeats(events);
    bool has_wakers = array_last(&events->events)->ends_wait;
    if ((events->events.items[0]->starts_wait && !add_switch_records(events, has_wakers, error)) ||
        (has_wakers && plan->is_of_tasks && !add_outside_wakers(events, error)))
        return false;
    add_tracking_event(events, *user_only);
    return true;
}

static uint64_t sample_size_of(const struct event *event)
{
    return SAMPLE_SIZE_WITHOUT_STACK + (uint64_t)event->attr.sample_stack_user;
}

uint64_t plan_most_bytes_a_second(const struct event_list *events)
{
    uint64_t sum = 0;
    array_each (event, &events->events) {
        if (event_is_dummy(*event) && !(*event)->attr.context_switch)
            continue;
        if (!event_is_clock(*event) || (*event)->attr.context_switch)
            return 0;
        sum += howmany(sample_size_of(*event) * NS_PER_S, event_clock_period_ns(*event));
    }
    return sum;
}

size_t plan_ring_size(const struct event_list *events, size_t cpu_count, bool for_tasks,
                      bool for_waits)
{
    uint64_t wanted = 0;
    size_t budget = for_tasks ? ALL_RINGS_OF_TASKS : ALL_RINGS;
    array_each (event, &events->events) {
        const struct perf_event_attr *attr = &(*event)->attr;
        uint64_t sample_size = sample_size_of(*event);
        if (event_is_dummy(*event) || (*event)->unsupported ||
            wait_rings_are_for(*event) != for_waits)
            continue;
        /* With a fixed period there is no telling how many will come. */
        if (!attr->freq)
            budget = ALL_RINGS;
        if ((*event)->is_auxiliary)
            wanted += RING_OF_SWITCHES;
        else
            wanted +=
                attr->freq ? attr->sample_freq * sample_size * RING_HOLDS_MS / 1000 : LARGEST_RING;
    }
    size_t size = SMALLEST_RING;
    while (size < wanted && size < LARGEST_RING && 2 * size * cpu_count <= budget)
        size *= 2;
    return size;
}

uint64_t plan_wait_budget(const struct plan *plan, const struct event_list *events)
{
    /* A rare long wait is what wakers are looked at for, and its waking cannot be read later. */
    array_each (event, &events->events)
        if ((*event)->ends_wait)
            return 0;
    uint64_t frequency = plan->frequency ? plan->frequency : DEFAULT_FREQUENCY;
    long cpus = MIN(MAX(sysconf(_SC_NPROCESSORS_ONLN), 1), MOST_CPUS_IN_BUDGET);
    return frequency * (uint64_t)cpus;
}
