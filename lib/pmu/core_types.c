#include "pmu/core_types.h"

#include "base/file.h"
#include "pmu/access.h"
#include "pmu/pmu.h"

#include <errno.h>
#include <fcntl.h>

enum {
    MOST_CORE_TYPES = 32 /* an event has a bit for each */
};

/* As perf has it: a PMU of cores lists its "cpus", and any other a "cpumask". */
static void add_if_of_cores(struct core_types *types, const char *name)
{
    SCOPED_BUFFER(text);
    struct core_type type = {0};
    uint64_t pmu;
    if (file_read(AT_FDCWD, &text, PMU_FOLDER "/%s/cpus", name) &&
        ranges_parse(&type.cpus,
                     str_trim(str_head(buffer_str(&text), text.len - (text.len > 0)))) &&
        type.cpus.count && pmu_read_type(str_from(name), &pmu) &&
        types->all.count < MOST_CORE_TYPES)
        array_push(&types->all, (struct core_type){type.cpus.items[0].first, (uint32_t)pmu,
                                                   memory_strdup(name), type.cpus});
    else
        array_deinit(&type.cpus);
}

static int try_once(const struct perf_event_attr *attr, int task, int cpu)
{
    struct perf_event_attr idle = *attr;
    idle.disabled = true;
    idle.enable_on_exec = false;
    SCOPED_FD fd = perf_open(&idle, task, cpu, -1, 0);
    return fd < 0 ? errno : 0;
}

/* Apple's PMU cannot count in a guest, and refuses an event that does not say so. */
static int try_and_adjust(struct perf_event_attr *attr, int task, int cpu)
{
    int errnum = try_once(attr, task, cpu);
    if (errnum != EOPNOTSUPP || attr->exclude_guest || attr->exclude_host)
        return errnum;
    attr->exclude_guest = true;
    if (try_once(attr, task, cpu) == 0)
        return 0;
    attr->exclude_guest = false;
    return errnum;
}

void core_types_read(struct core_types *types)
{
    *types = (struct core_types){0};
    SCOPED_NAMES(names);
    file_list(AT_FDCWD, "*", &names, PMU_FOLDER);
    array_each (name, &names)
        add_if_of_cores(types, *name);
    if (types->all.count < 2) {
        core_types_deinit(types);
        return;
    }
    array_sort(&types->all, array_compare_keys);
    struct perf_event_attr cycles = {.type = PERF_TYPE_HARDWARE,
                                     .config = (uint64_t)array_last(&types->all).pmu
                                               << PERF_PMU_TYPE_SHIFT,
                                     .exclude_kernel = true};
    types->can_be_named = !errno_is_unsupported(try_and_adjust(&cycles, 0, -1));
}

void core_types_deinit(struct core_types *types)
{
    array_each (type, &types->all) {
        free(type->name);
        array_deinit(&type->cpus);
    }
    array_deinit(&types->all);
}

bool core_types_divide(const struct core_types *types, const struct event *event)
{
    return types->all.count && !event->cpus &&
           (pmu_is_generic(&event->attr) || event->attr.type == PERF_TYPE_RAW);
}

size_t core_types_find(const struct core_types *types, int cpu)
{
    for (size_t i = 0; i < types->all.count; i++)
        if (ranges_contain(&types->all.items[i].cpus, (uint64_t)cpu))
            return i;
    return 0;
}

void core_types_adapt(const struct core_types *types, size_t index, struct perf_event_attr *attr)
{
    uint32_t pmu = types->all.items[index].pmu;
    if (attr->type == PERF_TYPE_RAW)
        attr->type = pmu;
    else if (types->can_be_named)
        attr->config |= (uint64_t)pmu << PERF_PMU_TYPE_SHIFT;
}

static int try_each_type(const struct core_types *types, struct event *event, int task)
{
    int errnum = 0;
    bool opens = false;
    for (size_t i = 0; i < types->all.count; i++) {
        struct perf_event_attr attr = event->attr;
        core_types_adapt(types, i, &attr);
        errnum = try_and_adjust(&attr, task, (int)types->all.items[i].first_cpu);
        event->attr.exclude_guest = attr.exclude_guest;
        if (errnum && !errno_is_unsupported(errnum))
            return errnum;
        event->refusing_core_types |= (uint32_t)(errnum != 0) << i;
        opens |= !errnum;
    }
    if (!opens)
        event->refusing_core_types = 0;
    return opens ? 0 : errnum;
}

int core_types_try(struct event *event, bool on_tasks)
{
    struct core_types types = {0};
    int task = on_tasks ? 0 : -1;
    event->refusing_core_types = 0;
    if (pmu_is_generic(&event->attr) || event->attr.type == PERF_TYPE_RAW)
        core_types_read(&types);
    int errnum = core_types_divide(&types, event)
                     ? try_each_type(&types, event, task)
                     : try_and_adjust(&event->attr, task, on_tasks ? -1 : pmu_first_cpu(event));
    core_types_deinit(&types);
    return errnum;
}

void core_types_report(const struct event *event, const char *consequence,
                       const struct notices *notices)
{
    if (!event->refusing_core_types)
        return;
    struct core_types types;
    SCOPED_BUFFER(names);
    core_types_read(&types);
    for (size_t i = 0; i < types.all.count; i++)
        if (event->refusing_core_types >> i & 1)
            buffer_printf(&names, "%s%s", names.len ? " and " : "", types.all.items[i].name);
    notice(notices, "%s: the cores of %s do not have it, so %s", event->name, buffer_cstr(&names),
           consequence);
    core_types_deinit(&types);
}
