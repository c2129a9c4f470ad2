#include "heap/coverage.h"

#include "base/text.h"
#include "process/proc.h"

#include <stdio.h>
#include <sys/param.h>

/* The dynamic loader may take this long to come to the library's constructor. */
#define LONGEST_START_NS NS_PER_S
enum {
    MOST_NAMES = 5
};

struct covered_process {
    size_t threads;
    char name[sizeof "fifteen letters"];
    enum gap gap; /* of the program that it has exec'd, until that is counted */
    uint64_t exec_ns;
};

const char *gap_cause(enum gap gap)
{
    static const char *const causes[GAPS] = {
        [GAP_NO_LIBRARY] =
            "a program cannot be reached if it is static or 32-bit, if LD_PRELOAD was "
            "cleared or replaced for it, or if it is in a container",
        [GAP_SETUID] = "a setuid program loads no library of ours, and is sampled only under sudo",
        [GAP_OWN_MALLOC] = "an allocator that is linked into the executable, or put first in "
                           "LD_PRELOAD, gets the calls that we would count",
        [GAP_GO] = "Go has a heap of its own, and only what its C code allocates is counted",
    };
    return causes[gap];
}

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

static bool has_greeted(const struct covered_process *process)
{
    return process->gap != GAP_NO_LIBRARY && process->gap != GAP_SETUID;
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

static void take_exec(struct coverage *coverage, const struct record *record)
{
    struct covered_process *process = find_or_add(coverage, record->pid);
    count_gap(coverage, process);
    /* The first is made up, to name the command before it starts. */
    *process = (struct covered_process){.threads = 1,
                                        .gap = coverage->command_pid ? GAP_SETUID : GAP_NONE,
                                        .exec_ns = record->time_ns};
    snprintf(process->name, sizeof process->name, "%.*s", STR_ARG(record->task.comm));
    if (!coverage->command_pid)
        coverage->command_pid = record->pid;
}

/* The kernel tells of a setuid program's exec, and then of an exit before anything is mapped. */
static void take_map(struct coverage *coverage, const struct record *record)
{
    struct covered_process *process = find(coverage, record->pid);
    if (process && process->gap == GAP_SETUID)
        process->gap = GAP_NO_LIBRARY;
}

static void take_exit(struct coverage *coverage, const struct record *record)
{
    struct covered_process *process = find(coverage, record->pid);
    if (!process || (process->threads && --process->threads))
        return;
    count_gap(coverage, process);
    table_remove(&coverage->processes, (uint32_t)record->pid);
    free(process);
}

void coverage_update(struct coverage *coverage, const struct record *record)
{
    if (record->type == PERF_RECORD_FORK)
        find_or_add(coverage, record->pid)->threads++;
    else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
        take_exec(coverage, record);
    else if (record->type == PERF_RECORD_MMAP2)
        take_map(coverage, record);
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
    else if (!has_greeted(process))
        process->gap = GAP_NONE;
    return true;
}

static bool has_had_time_to_greet(const struct coverage *coverage,
                                  const struct covered_process *process)
{
    return process->exec_ns + LONGEST_START_NS < coverage->latest_ns;
}

void coverage_warn_of_command(struct coverage *coverage, const struct notices *notices)
{
    const struct covered_process *command = find(coverage, coverage->command_pid);
    if (!command || !command->gap || coverage->has_warned ||
        !has_had_time_to_greet(coverage, command))
        return;
    SCOPED_BUFFER(name);
    text_add_printable(&name, str_from(command->name));
    notice(notices, "the heap of %s is not being sampled: %s; " HEAP_ADVICE, buffer_cstr(&name),
           gap_cause(command->gap));
    coverage->has_warned = true;
}

void coverage_settle(struct coverage *coverage)
{
    table_each (slot, &coverage->processes) {
        struct covered_process *process = slot->value.pointer;
        if (has_greeted(process) || has_had_time_to_greet(coverage, process))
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
