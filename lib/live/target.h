/* What to measure: some tasks, or whatever runs on some CPUs. */
#pragma once

#include "base/buffer.h"
#include "base/ranges.h"
#include "process/proc.h"

/* Zeroed, but for `cgroup_fd`, is the whole system. */
struct target {
    task_ids processes;      /* with all their threads, and all that those start */
    bool has_descendants;    /* the processes that those had started already count too */
    size_t descendant_count; /* so many of `processes`, at the end, were found that way */
    task_ids threads;
    ranges cpus;         /* empty for all */
    const char *cgroup;  /* as the user named it, or NULL */
    int cgroup_fd;       /* or -1 */
    bool starts_at_exec; /* `processes` is a child that has yet to exec */
};

static inline bool target_is_tasks(const struct target *target)
{
    return target->processes.count || target->threads.count;
}

static inline bool target_has_cpu(const struct target *target, int cpu)
{
    return !target->cpus.count || ranges_contain(&target->cpus, (uint64_t)cpu);
}

/* Fails if a task or CPU does not exist, or /proc cannot say. */
MUST_CHECK bool target_check(const struct target *target, struct error *error);
/* `name` is a folder, or a path below the root of the cgroups. */
MUST_CHECK bool target_set_cgroup(struct target *target, const char *name, struct error *error);
/* Adds the processes that it takes in whole: those named, those in its cgroup, or all. */
void target_list_processes(const struct target *target, task_ids *pids);
/*
 * Replaces `pids` with the running descendants of its processes that are not among them. Those that
 * this user may not measure are only counted, in what it returns. We and our own are left out.
 */
size_t target_list_descendants(const struct target *target, task_ids *pids);
/* Whether any of its tasks is still running. */
bool target_is_alive(const struct target *target);
/* Appends "pid 12 (nginx)" or "all CPUs". */
void target_describe(const struct target *target, struct buffer *out);
void target_deinit(struct target *target);

/* The CPUs that are online. */
MUST_CHECK bool online_cpus(task_ids *cpus, struct error *error);
