#include "heap/coverage.h"

#include "process/proc.h"

#include <stdio.h>
#include <sys/param.h>

/* The dynamic loader may take this long to come to the library's constructor. */
#define LONGEST_START_NS (500 * NS_PER_MS)
enum {
    MOST_NAMES = 5
};

struct covered_process {
    size_t threads;
    char name[sizeof "fifteen letters"];
    enum gap gap; /* of the program that it has exec'd, until that is counted */
    uint64_t exec_ns;
};

static struct covered_process *find(const struct coverage *coverage, int32_t pid)
{
    return table_get(&coverage->processes, (uint32_t)pid).pointer;
}

static struct covered_process *find_or_add(struct coverage *coverage, int32_t pid)
{
    struct covered_process *process = find(coverage, pid);
    if (!process)
        table_add(&coverage->processes, (uint32_t)pid,
                  TABLE_POINTER(process = memory_new(struct covered_process)));
    return process;
}

static void count_gap(struct coverage *coverage, struct covered_process *process)
{
    struct gap_programs *programs = &coverage->gaps[process->gap];
    if (process->gap == GAP_NONE)
        return;
    process->gap = GAP_NONE;
    programs->count++;
    array_each (name, &programs->names)
        if (strcmp(*name, process->name) == 0)
            return;
    if (programs->names.count < MOST_NAMES)
        array_push(&programs->names, memory_strdup(process->name));
    else
        programs->has_more_names = true;
}

static void set_name(struct covered_process *process, struct str name)
{
    snprintf(process->name, sizeof process->name, "%.*s", STR_ARG(name));
}

static void take_fork(struct coverage *coverage, const struct record *record)
{
    struct covered_process *process = find_or_add(coverage, record->pid);
    const struct covered_process *parent = find(coverage, record->task.parent_pid);
    process->threads++;
    if (parent && parent != process)
        set_name(process, str_from(parent->name));
}

static void take_comm(struct coverage *coverage, const struct record *record)
{
    struct covered_process *process = find_or_add(coverage, record->pid);
    if (!coverage->command_pid) {
        /* The command is named before its exec, which the kernel tells of unless it is setuid. */
        coverage->command_pid = record->pid;
        *process = (struct covered_process){1, .gap = GAP_SETUID};
    } else if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
        if (process->gap != GAP_SETUID)
            count_gap(coverage, process);
        *process = (struct covered_process){1, .gap = GAP_NO_LIBRARY, .exec_ns = record->time_ns};
    }
    if (record->tid == record->pid)
        set_name(process, record->task.comm);
}

/* To the kernel's records, the exec of a setuid program is an exit. */
static void look_for_setuid(struct covered_process *process, int32_t pid)
{
    SCOPED_BUFFER(name);
    if (process->gap != GAP_NONE || !proc_is_running(pid, false) || !proc_read_comm(pid, &name) ||
        str_equal(buffer_str(&name), str_from(process->name)))
        return;
    process->gap = GAP_SETUID;
    set_name(process, buffer_str(&name));
}

static void take_exit(struct coverage *coverage, const struct record *record)
{
    struct covered_process *process = find(coverage, record->pid);
    if (!process || (process->threads && --process->threads))
        return;
    look_for_setuid(process, record->pid);
    count_gap(coverage, process);
    table_remove(&coverage->processes, (uint32_t)record->pid);
    free(process);
}

void coverage_update(struct coverage *coverage, const struct record *record)
{
    if (record->type == PERF_RECORD_FORK)
        take_fork(coverage, record);
    else if (record->type == PERF_RECORD_COMM)
        take_comm(coverage, record);
    else if (record->type == PERF_RECORD_EXIT)
        take_exit(coverage, record);
    coverage->latest_ns = MAX(coverage->latest_ns, record->time_ns);
    coverage->lost_track |= record->type == RECORD_TASKS_LOST;
}

bool coverage_note_message(struct coverage *coverage, int32_t pid, enum heap_message_kind kind)
{
    struct covered_process *process = find(coverage, pid);
    if (!process)
        return coverage->lost_track;
    if (kind == HEAP_GREETING_OWN_MALLOC || kind == HEAP_GREETING_GO)
        process->gap = kind == HEAP_GREETING_GO ? GAP_GO : GAP_OWN_MALLOC;
    else if (process->gap == GAP_NO_LIBRARY)
        process->gap = GAP_NONE;
    return true;
}

void coverage_settle(struct coverage *coverage)
{
    table_each (slot, &coverage->processes) {
        struct covered_process *process = slot->value.pointer;
        if (process->gap != GAP_NO_LIBRARY ||
            process->exec_ns + LONGEST_START_NS < coverage->latest_ns)
            count_gap(coverage, process);
    }
}

bool coverage_has_survivors(const struct coverage *coverage)
{
    /* What outlived the command may have forked again since the last record, as a daemon does. */
    if (coverage->processes.count && !find(coverage, coverage->command_pid))
        return true;
    table_each (slot, &coverage->processes)
        if (proc_is_running((int32_t)slot->key, true))
            return true;
    return coverage->lost_track;
}

void coverage_deinit(struct coverage *coverage)
{
    table_each (slot, &coverage->processes)
        free(slot->value.pointer);
    table_deinit(&coverage->processes);
    for (enum gap gap = 0; gap < GAPS; gap++) {
        array_each (name, &coverage->gaps[gap].names)
            free(*name);
        array_deinit(&coverage->gaps[gap].names);
    }
}
