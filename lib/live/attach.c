#include "live/attach.h"

#include "pmu/access.h"
#include "pmu/core_types.h"
#include "pmu/pmu.h"
#include "process/proc.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A process that keeps starting threads would keep the attach going; by then they all inherit. */
enum {
    MOST_PASSES = 4
};

enum which {
    WHICH_FOLLOWING = 1, /* the dummy, and that of wakers: wherever a task can affect the target */
    WHICH_MEASURING = 2,
    WHICH_BOTH = 3,
    WHICH_OUTSIDE = 4 /* that of the wakers which are not followed */
};

struct opening {
    struct descriptors *descriptors;
    const struct target *target;
    const struct event_list *events;
    const task_ids *cpus;
    bool for_rings;
    bool is_late;         /* the tasks in hand were not there when the attach began */
    struct table counted; /* by thread and event */
    struct table done;    /* from a thread id to enum which */
    struct error *error;
    struct core_types core_types;
};

static enum which which_of(const struct opening *opening, const struct event *event)
{
    if (event->ends_wait)
        return event->is_auxiliary ? WHICH_OUTSIDE : WHICH_FOLLOWING;
    return event_is_dummy(event) && opening->for_rings ? WHICH_FOLLOWING : WHICH_MEASURING;
}

/* False if the event is not for that CPU, or with -1 for that type of core. */
static bool make_attributes(const struct opening *opening, const struct event *event, int cpu,
                            size_t core_type, struct perf_event_attr *attr)
{
    *attr = event->attr;
    if (event->unsupported || !pmu_counts_on_cpu(event, cpu))
        return false;
    if (!core_types_divide(&opening->core_types, event))
        return cpu >= 0 || core_type == 0;
    core_types_adapt(&opening->core_types, core_type, attr);
    return !(event->refusing_core_types >> core_type & 1);
}

/* Whether the task has a counter of the event already. Notes that it does. */
static bool takes_turns(struct opening *opening, const struct event *event, int task)
{
    uint64_t key = table_key_of_pair((uint32_t)task, event->index);
    if (opening->for_rings || task < 0)
        return false;
    bool has_one = table_get(&opening->counted, key).number;
    table_put(&opening->counted, key, TABLE_NUMBER(true));
    return has_one;
}

static bool open_on_core_type(struct opening *opening, int task, int cpu, size_t core_type,
                              enum which which, bool inherit)
{
    const struct target *target = opening->target;
    bool cpu_is_wanted = target_has_cpu(target, cpu);
    int leader = -1;
    array_each (item, &opening->events->events) {
        struct event *event = *item;
        bool is_dummy = event_is_dummy(event) && opening->for_rings;
        bool is_measuring = which_of(opening, event) == WHICH_MEASURING;
        if (!(which & which_of(opening, event)) || (is_measuring && !cpu_is_wanted))
            continue;
        leader = event->in_group ? leader : -1;
        struct perf_event_attr attr;
        if (!make_attributes(opening, event, cpu, core_type, &attr))
            continue;
        attr.inherit = task >= 0 && inherit;
        /* To enable an inherited event can fail, and a missing task record would go unnoticed. */
        attr.disabled = !is_dummy || target->starts_at_exec;
        /* No exec enables the event of a CPU. */
        if (task < 0 && attr.enable_on_exec)
            attr.disabled = false;
        bool in_cgroup = target->cgroup_fd >= 0 && is_measuring;
        int fd = perf_open(&attr, in_cgroup ? target->cgroup_fd : task, cpu, leader,
                           in_cgroup ? PERF_FLAG_PID_CGROUP : 0);
        if (fd < 0 && errno == ESRCH)
            return true;
        if (fd < 0) {
            /* The user asked for the first event, and the remedy has to be enough for that. */
            access_explain(opening->error, errno,
                           is_dummy ? opening->events->events.items[0] : event, task);
            return false;
        }
        leader = leader < 0 ? fd : leader;
        array_push(&opening->descriptors->all,
                   (struct descriptor){fd, cpu, event, takes_turns(opening, event, task),
                                       opening->is_late});
        opening->descriptors->may_overlap |= opening->is_late;
        if (event->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter) < 0)
            return fail_errno(opening->error, errno, "%s: the kernel refuses the filter '%s'",
                              event->name, event->filter);
    }
    return true;
}

static bool open_on_cpu(struct opening *opening, int task, int cpu, enum which which, bool inherit)
{
    if (cpu >= 0)
        return open_on_core_type(opening, task, cpu, core_types_find(&opening->core_types, cpu),
                                 which, inherit);
    for (size_t type = 0; type == 0 || type < opening->core_types.all.count; type++)
        if (!open_on_core_type(opening, task, cpu, type, which, inherit))
            return false;
    return true;
}

static bool open_on_task(struct opening *opening, int task, enum which which, bool inherit)
{
    uint64_t done = table_get(&opening->done, (uint32_t)task).number;
    which &= (enum which) ~done;
    if (!which)
        return true;
    table_put(&opening->done, (uint32_t)task, TABLE_NUMBER(done | which));
    bool only_cpus_choose = opening->core_types.all.count && !opening->core_types.can_be_named;
    if (task >= 0 && !opening->for_rings && !opening->target->cpus.count && !only_cpus_choose)
        return open_on_cpu(opening, task, -1, which, inherit);
    /* The dummy first, so that no child inherits samples without the records that explain them. */
    const enum which in_order[] = {WHICH_FOLLOWING, WHICH_MEASURING, WHICH_OUTSIDE};
    for (size_t i = 0; i < COUNT_OF(in_order); i++)
        array_each (cpu, opening->cpus)
            if (!open_on_cpu(opening, task, *cpu, which & in_order[i], inherit))
                return false;
    return true;
}

static bool open_on_process(struct opening *opening, int32_t pid, enum which which)
{
    task_ids threads = {0};
    bool ok = true;
    bool was_late = opening->is_late;
    /* Only a ring says which descriptor an event came by, so counts cannot be rid of overlaps. */
    for (int pass = 0; ok && pass < (opening->for_rings ? MOST_PASSES : 1); pass++) {
        size_t before = opening->done.count;
        proc_list_threads(pid, &threads);
        /* A command can be measured even where /proc does not list it. */
        if (!threads.count)
            array_push(&threads, pid);
        array_each (tid, &threads)
            ok = ok && open_on_task(opening, *tid, which, true);
        if (opening->done.count == before)
            break;
        opening->is_late = true;
    }
    opening->is_late = was_late;
    array_deinit(&threads);
    return ok;
}

/* Those that were started after the target's were listed, but before their parents had events. */
static bool open_on_late_descendants(struct opening *opening)
{
    task_ids pids = {0};
    bool ok = true;
    target_list_descendants(opening->target, &pids);
    opening->is_late = true;
    array_each (pid, &pids)
        ok = ok && open_on_process(opening, *pid, WHICH_BOTH);
    opening->is_late = false;
    array_deinit(&pids);
    return ok;
}

bool attach_events(struct descriptors *descriptors, const struct target *target,
                   const struct event_list *events, const task_ids *cpus, bool for_rings,
                   struct error *error)
{
    struct opening opening = {descriptors, target, events, cpus, for_rings, .error = error};
    core_types_read(&opening.core_types);
    bool ok =
        open_on_task(&opening, -1, target_is_tasks(target) ? WHICH_OUTSIDE : WHICH_BOTH, false);
    array_each (pid, &target->processes)
        ok = ok && open_on_process(&opening, *pid, WHICH_BOTH);
    if (target->has_descendants && for_rings)
        ok = ok && open_on_late_descendants(&opening);
    array_each (tid, &target->threads)
        ok = ok && open_on_process(&opening, *tid, WHICH_FOLLOWING) &&
             open_on_task(&opening, *tid, WHICH_MEASURING, false);
    table_deinit(&opening.done);
    table_deinit(&opening.counted);
    core_types_deinit(&opening.core_types);
    return ok;
}

uint64_t attach_cpu_time_ns(const struct descriptors *descriptors, const struct target *target)
{
    uint64_t time_ns = 0;
    array_each (descriptor, &descriptors->all)
        if (event_is_dummy(descriptor->event) && !descriptor->may_be_double &&
            target_has_cpu(target, descriptor->cpu))
            time_ns += descriptor_read(descriptor).running_ns;
    return time_ns;
}

bool attach_counters(struct counters *counters, const struct target *target,
                     const struct event_list *events, struct error *error)
{
    /* A task's counter for one CPU is idle, not crowded out, while the task is on another. */
    *counters = (struct counters){.events = events,
                                  .can_scale = !target_is_tasks(target) || !target->cpus.count,
                                  .is_on_tasks = target_is_tasks(target)};
    task_ids cpus = {0};
    bool ok = online_cpus(&cpus, error) &&
              attach_events(&counters->descriptors, target, events, &cpus, false, error);
    array_deinit(&cpus);
    return ok;
}
