#include "pmu/access.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PARANOID_PATH "/proc/sys/kernel/perf_event_paranoid"

/* The highest setting of kernel.perf_event_paranoid that allows each. */
enum {
    LEVEL_TRACEPOINTS = -1,
    LEVEL_CPUS = 0,
    LEVEL_KERNEL = 1,
    LEVEL_USER = 2
};

int perf_open(const struct perf_event_attr *attr, int task, int cpu, int group_fd,
              unsigned long flags)
{
    struct perf_event_attr sized = *attr;
    sized.size = sizeof sized;
    return (int)syscall(SYS_perf_event_open, &sized, task, cpu, group_fd,
                        flags | PERF_FLAG_FD_CLOEXEC);
}

int perf_try(const struct perf_event_attr *attr)
{
    struct perf_event_attr idle = *attr;
    idle.disabled = true;
    idle.enable_on_exec = false;
    SCOPED_FD fd = perf_open(&idle, 0, -1, -1, 0);
    return fd < 0 ? errno : 0;
}

bool errno_is_denial(int errnum)
{
    return errnum == EACCES || errnum == EPERM;
}

bool errno_is_unsupported(int errnum)
{
    return errnum == ENOENT || errnum == EOPNOTSUPP || errnum == ENODEV || errnum == ENXIO ||
           errnum == EINVAL;
}

bool access_limit_to_user(struct event *event)
{
    struct perf_event_attr *attr = &event->attr;
    struct perf_event_attr plain = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
    if (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
        attr->type == PERF_TYPE_TRACEPOINT || !errno_is_denial(perf_try(&plain)))
        return false;
    attr->exclude_kernel = attr->exclude_hv = attr->exclude_callchain_kernel = true;
    SCOPED_BUFFER(name);
    buffer_printf(&name, strpbrk(event->name, ":/") ? "%su" : "%s:u", event->name);
    event_rename(event, buffer_str(&name));
    return true;
}

/* Above that level, Debian's and Ubuntu's kernels ask for more than Linux itself does. */
static const char *capability_for(long long level)
{
    return level > LEVEL_USER ? "SYS_ADMIN" : "PERFMON";
}

void access_add_paranoid_remedy(struct buffer *out, int level)
{
    long long found = LEVEL_USER;
    if (file_read_number(PARANOID_PATH, &found))
        buffer_printf(out, "kernel.perf_event_paranoid is %lld; ", found);
    if (geteuid() == 0)
        buffer_printf(
            out, "start the container with --cap-add %s, or on its host:", capability_for(found));
    else
        buffer_add_text(out, "run with sudo, or:");
    buffer_printf(out, " sudo sysctl kernel.perf_event_paranoid=%d", level);
}

static bool is_under_seccomp(void)
{
    SCOPED_BUFFER(status);
    return file_read(AT_FDCWD, &status, "/proc/self/status") &&
           str_find(buffer_str(&status), STR("\nSeccomp:\t2"));
}

static void explain_denial(struct buffer *out, int errnum, const struct event *event, int task)
{
    int needed = event->attr.exclude_kernel ? LEVEL_USER : LEVEL_KERNEL;
    const char *what = event->attr.exclude_kernel ? "this" : "seeing the kernel";
    if (task < 0) {
        needed = LEVEL_CPUS;
        what = "measuring the whole system";
    } else if (event->attr.type == PERF_TYPE_TRACEPOINT) {
        needed = LEVEL_TRACEPOINTS;
        what = "tracing";
    }
    long long found = LEVEL_USER;
    bool has_setting = file_read_number(PARANOID_PATH, &found);
    struct perf_event_attr least = {
        .type = PERF_TYPE_SOFTWARE, .exclude_kernel = true, .exclude_hv = true};
    int on_self = perf_try(&least);

    /* The paranoid level says EACCES; a filter says EPERM or ENOSYS, whatever is asked. */
    if (on_self && is_under_seccomp() && (on_self != EACCES || found <= LEVEL_USER)) {
        buffer_printf(
            out,
            "a seccomp filter blocks perf_event_open (Seccomp: 2 in /proc/self/status); start "
            "the container with --cap-add %s%s",
            capability_for(found),
            found > LEVEL_USER ? "" : ", or with --security-opt seccomp=unconfined");
    } else if (!has_setting && errnum == ENOSYS) {
        buffer_add_text(out, "this kernel has no perf_event_open; it needs CONFIG_PERF_EVENTS");
    } else if (task > 0 && !on_self && !perf_try(&event->attr)) {
        buffer_printf(out, "task %d is another user's, or is not dumpable; run with sudo", task);
    } else if (found > needed) {
        buffer_printf(out, "the kernel does not allow %s: ", what);
        access_add_paranoid_remedy(out, needed);
    } else {
        buffer_printf(out,
                      "the kernel refuses, though kernel.perf_event_paranoid is %lld; look for a "
                      "denial by SELinux, AppArmor or lockdown in dmesg",
                      found);
    }
}

void access_explain(struct error *error, int errnum, const struct event *event, int task)
{
    SCOPED_BUFFER(cause);
    if (errno_is_denial(errnum) || errnum == ENOSYS)
        explain_denial(&cause, errnum, event, task);
    else if (errnum == EMFILE)
        buffer_add_text(&cause,
                        "out of file descriptors, one being needed for each thread on each CPU; "
                        "raise ulimit -Hn, or measure CPUs with -a");
    else if (errno_is_unsupported(errnum))
        buffer_printf(&cause, "this machine cannot %s it (%s); see prec --list",
                      event->attr.sample_period ? "sample" : "count", strerror(errnum));
    else
        buffer_printf(&cause, "cannot open: %s", strerror(errnum));
    if (event_is_dummy(event))
        error_set(error, 0, "%s", buffer_cstr(&cause));
    else
        error_set(error, 0, "%s: %s", event->name, buffer_cstr(&cause));
}
