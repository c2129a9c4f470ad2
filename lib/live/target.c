#include "live/target.h"

#include "base/file.h"
#include "base/procfs.h"
#include "pmu/access.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/statfs.h>

#define ONLINE_PATH "/sys/devices/system/cpu/online"

bool online_cpus(task_ids *cpus, struct error *error)
{
    SCOPED_BUFFER(text);
    if (!file_read(AT_FDCWD, &text, ONLINE_PATH))
        return fail_errno(error, errno, ONLINE_PATH ": cannot read");
    ranges online = {0};
    struct str rest = buffer_str(&text);
    ranges_parse(&online, str_take_until(&rest, '\n'));
    array_each (range, &online)
        for (uint64_t cpu = range->first; cpu <= range->last; cpu++)
            array_push(cpus, (int32_t)cpu);
    array_deinit(&online);
    return cpus->count || fail(error, ONLINE_PATH ": lists no CPU");
}

static bool check_cpus(const ranges *wanted, struct error *error)
{
    task_ids online = {0};
    bool ok = online_cpus(&online, error);
    array_each (range, wanted) {
        uint64_t found = 0;
        array_each (cpu, &online)
            found += (uint64_t)*cpu >= range->first && (uint64_t)*cpu <= range->last;
        if (ok && found <= range->last - range->first)
            ok = fail(error, "CPU %" PRIu64 " is not online; the last is %d", range->last,
                      array_last(&online));
    }
    array_deinit(&online);
    return ok;
}

bool target_check(const struct target *target, struct error *error)
{
    if (procfs_tasks() < 0)
        return fail(error,
                    "/proc is missing, or is that of another pid namespace, so it says nothing "
                    "of these processes; mount this namespace's own, as unshare --mount-proc does");
    array_each (pid, &target->processes)
        if (!proc_is_running(*pid, true))
            return fail(error, "there is no running process %d", *pid);
    array_each (tid, &target->threads)
        if (!proc_is_running(*tid, false))
            return fail(error, "there is no running thread %d", *tid);
    return check_cpus(&target->cpus, error);
}

bool target_set_cgroup(struct target *target, const char *name, struct error *error)
{
    /* The perf_event controller is in version 2 unless version 1 has a mount for it. */
    static const char *const roots[] = {"/sys/fs/cgroup/perf_event/", "/sys/fs/cgroup/unified/",
                                        "/sys/fs/cgroup/", ""};
    SCOPED_BUFFER(path);
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        struct statfs status;
        path.len = 0;
        buffer_printf(&path, "%s%s", roots[i], name);
        file_close(&target->cgroup_fd);
        target->cgroup_fd = open(buffer_cstr(&path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (target->cgroup_fd >= 0 && fstatfs(target->cgroup_fd, &status) == 0 &&
            (status.f_type == CGROUP2_SUPER_MAGIC || status.f_type == CGROUP_SUPER_MAGIC)) {
            target->cgroup = name;
            return true;
        }
    }
    file_close(&target->cgroup_fd);
    return fail(error, "there is no cgroup '%s'; /proc/PID/cgroup names that of a process", name);
}

/* With those of the cgroups inside it, which the kernel measures too. */
static void list_cgroup(int cgroup_fd, task_ids *pids)
{
    SCOPED_BUFFER(text);
    SCOPED_NAMES(entries);
    SCOPED_NAMES(paths);
    array_push(&paths, memory_strdup("."));
    for (size_t i = 0; i < paths.count; i++) {
        if (!file_read(cgroup_fd, &text, "%s/cgroup.procs", paths.items[i]))
            continue;
        uint64_t pid;
        for (struct str rest = buffer_str(&text);
             str_to_decimal(str_take_until(&rest, '\n'), &pid);)
            array_push(pids, (int32_t)pid);
        file_list(cgroup_fd, "*", &entries, "%s", paths.items[i]);
        array_each (entry, &entries) {
            text.len = 0;
            buffer_printf(&text, "%s/%s", paths.items[i], *entry);
            array_push(&paths, str_dup(buffer_str(&text)));
        }
    }
}

void target_list_processes(const struct target *target, task_ids *pids)
{
    if (target->cgroup)
        list_cgroup(target->cgroup_fd, pids);
    else if (!target_is_tasks(target))
        proc_list_processes(pids);
    array_each (pid, &target->processes)
        array_push(pids, proc_process_of(*pid));
}

static bool may_measure(int32_t pid)
{
    const struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .disabled = true,
                                         .exclude_kernel = true,
                                         .exclude_hv = true};
    SCOPED_FD fd = perf_open(&attr, pid, -1, -1, 0);
    return fd >= 0 || !errno_is_denial(errno);
}

size_t target_list_descendants(const struct target *target, task_ids *pids)
{
    task_ids family = {0};
    size_t forbidden = 0;
    array_each (pid, &target->processes)
        array_push(&family, proc_process_of(*pid));
    proc_add_descendants(&family, 0);
    pids->count = 0;
    for (size_t i = target->processes.count; i < family.count; i++) {
        int32_t pid = family.items[i];
        if (!proc_is_running(pid, true))
            continue;
        if (may_measure(pid))
            array_push(pids, pid);
        else
            forbidden++;
    }
    array_deinit(&family);
    return forbidden;
}

bool target_is_alive(const struct target *target)
{
    array_each (pid, &target->processes)
        if (proc_is_running(*pid, true))
            return true;
    array_each (tid, &target->threads)
        if (proc_is_running(*tid, false))
            return true;
    return false;
}

static void describe_tasks(task_ids ids, const char *kind, struct buffer *out)
{
    SCOPED_BUFFER(comm);
    array_each (id, &ids) {
        buffer_printf(out, "%s%s %d", out->len ? ", " : "", kind, *id);
        if (proc_read_comm(*id, &comm))
            buffer_printf(out, " (%s)", buffer_cstr(&comm));
    }
}

void target_describe(const struct target *target, struct buffer *out)
{
    task_ids named = target->processes;
    named.count -= target->descendant_count;
    describe_tasks(named, "pid", out);
    buffer_add_text(out, target->has_descendants ? " and descendants" : "");
    describe_tasks(target->threads, "tid", out);
    if (target->cgroup)
        buffer_printf(out, "cgroup %s", target->cgroup);
    array_each (range, &target->cpus) {
        if (range == target->cpus.items)
            buffer_add_text(out, out->len ? " on CPU " : "CPU ");
        buffer_printf(out, "%s%" PRIu64, range == target->cpus.items ? "" : ",", range->first);
        if (range->last > range->first)
            buffer_printf(out, "-%" PRIu64, range->last);
    }
    if (!out->len)
        buffer_add_text(out, "all CPUs");
}

void target_deinit(struct target *target)
{
    array_deinit(&target->processes);
    array_deinit(&target->threads);
    array_deinit(&target->cpus);
    file_close(&target->cgroup_fd);
}
