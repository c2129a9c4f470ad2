/*
 * Preloaded, it stands in for the kernel's PMUs, by the rules of perf_init_event() and the drivers.
 * A hardware event becomes task-clock on the CPU of its type of core, so it counts nanoseconds.
 * CPU 0 is the large core, with PMU 4 on Intel and 8 on Arm, and CPU 1 the small one, with PMU 10.
 *
 * MOCK_PMU is one of:
 *   intel      small cores have no L1-dcache-load-misses, no precise samples, and no raw event 0xd1
 *   arm        Linux 6.6 and later
 *   old-arm    a generic event cannot name its PMU
 *   apple      as arm, but every event must exclude guests
 *   paranoid   Debian's level 3: nothing opens without CAP_SYS_ADMIN
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LARGE_ON_ARM = 8,
    SMALL = 10,
    L1_LOAD_MISSES = 1 << 16,
    RAW_OF_LARGE_ALONE = 0xd1
};

static long (*real_syscall)(long number, ...);

static bool is_mock(const char *name)
{
    const char *mock = getenv("MOCK_PMU");
    return mock && strcmp(mock, name) == 0;
}

static bool is_admin(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[2] = {0};
    real_syscall(SYS_capget, &header, sets);
    return sets[0].effective >> CAP_SYS_ADMIN & 1;
}

static long refuse(int errnum)
{
    errno = errnum;
    return -1;
}

static bool small_core_lacks(const struct perf_event_attr *attr)
{
    uint32_t config = (uint32_t)attr->config;
    return is_mock("intel") &&
           (attr->precise_ip || (attr->type == PERF_TYPE_HW_CACHE && config == L1_LOAD_MISSES) ||
            (attr->type == SMALL && config == RAW_OF_LARGE_ALONE));
}

static long open_event(struct perf_event_attr attr, long task, int cpu, long group, long flags)
{
    if (is_mock("paranoid") && !is_admin())
        return refuse(EACCES);
    if (attr.type == PERF_TYPE_SOFTWARE || attr.type == PERF_TYPE_TRACEPOINT)
        return real_syscall(SYS_perf_event_open, &attr, task, cpu, group, flags);

    bool is_generic = attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE;
    uint32_t large = is_mock("intel") ? PERF_TYPE_RAW : LARGE_ON_ARM;
    uint32_t pmu = is_generic ? (uint32_t)(attr.config >> 32) : attr.type;
    if (is_generic && pmu && is_mock("old-arm"))
        return refuse(ENOENT);
    /* With none named, Intel has its large cores, and Arm the first PMU that has the CPU. */
    if (!pmu || pmu == PERF_TYPE_RAW)
        pmu = cpu > 0 && !is_mock("intel") ? SMALL : large;
    if ((pmu != large && pmu != SMALL) || (cpu >= 0 && (cpu > 0) != (pmu == SMALL)))
        return refuse(ENOENT);
    if (is_mock("apple") && !attr.exclude_guest)
        return refuse(EOPNOTSUPP);
    if (pmu == SMALL && small_core_lacks(&attr))
        return refuse(attr.precise_ip ? EOPNOTSUPP : ENOENT);

    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_TASK_CLOCK;
    attr.precise_ip = 0;
    return real_syscall(SYS_perf_event_open, &attr, task, cpu < 0 ? pmu == SMALL : cpu, group,
                        flags);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
long syscall(long number, ...)
{
    va_list list;
    va_start(list, number);
    void *first = va_arg(list, void *);
    long rest[5];
    for (size_t i = 0; i < sizeof rest / sizeof *rest; i++)
        rest[i] = va_arg(list, long);
    va_end(list);
    if (!real_syscall)
        real_syscall = dlsym(RTLD_NEXT, "syscall");
    if (number == SYS_perf_event_open)
        return open_event(*(struct perf_event_attr *)first, rest[0], (int)rest[1], rest[2],
                          rest[3]);
    return real_syscall(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}
