#include "process/tasks.h"

#include "process/jit_files.h"

#include <stdio.h>

/* A thread is still sampled for a moment after its EXIT record. */
#define LINGER_NS NS_PER_S

static struct process *add_process(struct tasks *tasks, int32_t pid)
{
    struct process *process = memory_new(struct process);
    process->pid = pid;
    table_put(&tasks->processes, (uint32_t)pid, TABLE_POINTER(process));
    return process;
}

static void free_thread(struct tasks *tasks, struct thread *thread)
{
    struct process *process = thread->process;
    if (--process->threads == 0) {
        if (table_get(&tasks->processes, (uint32_t)process->pid).pointer == process)
            table_remove(&tasks->processes, (uint32_t)process->pid);
        space_deinit(&process->space);
        free(process);
    }
    free(thread);
}

static struct thread *add_thread(struct tasks *tasks, struct process *process, int32_t tid)
{
    struct thread *thread = memory_new(struct thread);
    thread->process = process;
    process->threads++;
    snprintf(thread->comm, sizeof thread->comm, tid ? ":%d" : "swapper", tid);

    struct thread *old = table_get(&tasks->threads, (uint32_t)tid).pointer;
    table_put(&tasks->threads, (uint32_t)tid, TABLE_POINTER(thread));
    if (old)
        free_thread(tasks, old);
    return thread;
}

static struct process *find_process(struct tasks *tasks, int32_t pid)
{
    struct process *process = table_get(&tasks->processes, (uint32_t)pid).pointer;
    return process ? process : add_process(tasks, pid);
}

struct thread *tasks_thread(struct tasks *tasks, int32_t pid, int32_t tid)
{
    struct thread *thread = table_get(&tasks->threads, (uint32_t)tid).pointer;
    if (thread && (thread->process->pid == pid || pid == -1))
        return thread;
    return add_thread(tasks, find_process(tasks, pid), tid);
}

static struct object *jit_of(struct tasks *tasks, struct process *process)
{
    if (!process->jit) {
        process->jit = objects_add_jit(tasks->objects, process->pid);
        process->jit->forked_from = process->parents_jit;
    }
    return process->jit;
}

static void inherit(struct process *child, const struct process *parent)
{
    space_copy(&child->space, &parent->space);
    child->parents_jit = parent->jit ? parent->jit : parent->parents_jit;
    child->ancestors[0] = parent->pid;
    memcpy(child->ancestors + 1, parent->ancestors,
           sizeof child->ancestors - sizeof *child->ancestors);
}

static void take_fork(struct tasks *tasks, const struct record *record)
{
    const struct thread *parent =
        table_get(&tasks->threads, (uint32_t)record->task.parent_tid).pointer;
    bool is_new_process = record->pid == record->tid && record->pid != record->task.parent_pid;
    struct process *process = (is_new_process ? add_process : find_process)(tasks, record->pid);
    /* perf makes up forks for what is already running, and follows them with the real mappings. */
    if (is_new_process && parent && !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
        inherit(process, parent->process);

    char comm[COMM_SIZE] = "";
    if (parent && parent->comm[0] != ':')
        memcpy(comm, parent->comm, sizeof comm);
    struct thread *thread = add_thread(tasks, process, record->tid);
    if (comm[0])
        memcpy(thread->comm, comm, sizeof comm);
}

static void sweep_exited(struct tasks *tasks, uint64_t now_ns)
{
    size_t kept = 0;
    array_each (tid, &tasks->exited) {
        struct thread *thread = table_get(&tasks->threads, (uint32_t)*tid).pointer;
        if (!thread || !thread->exit_time_ns)
            continue;
        if (thread->exit_time_ns + LINGER_NS > now_ns) {
            tasks->exited.items[kept++] = *tid;
            continue;
        }
        table_remove(&tasks->threads, (uint32_t)*tid);
        free_thread(tasks, thread);
    }
    tasks->exited.count = kept;
    tasks->swept_at_ns = now_ns;
}

static void take_exit(struct tasks *tasks, const struct record *record)
{
    struct thread *thread = table_get(&tasks->threads, (uint32_t)record->tid).pointer;
    if (thread) {
        thread->exit_time_ns = record->time_ns;
        array_push(&tasks->exited, record->tid);
    }
    if (record->time_ns > tasks->swept_at_ns + LINGER_NS)
        sweep_exited(tasks, record->time_ns);
}

static void take_comm(struct tasks *tasks, const struct record *record)
{
    struct thread *thread = tasks_thread(tasks, record->pid, record->tid);
    snprintf(thread->comm, sizeof thread->comm, "%.*s", STR_ARG(record->task.comm));
    if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
        /* A thread that execs takes over the id of the leader, which has exited by then. */
        thread->exit_time_ns = 0;
        thread->process->space.mappings.count = 0;
        thread->process->jit = NULL;
        thread->process->parents_jit = NULL;
        thread->process->in_exec = true;
    }
}

static void take_map(struct tasks *tasks, const struct record *record)
{
    const struct record_map *map = &record->map;
    if (!map->is_code)
        return;
    struct process *process = tasks_thread(tasks, record->pid, record->tid)->process;
    struct str file = str_basename(map->path);
    if (str_starts(file, STR("jit-")) && str_ends(file, STR(".dump"))) {
        jit_files_set_dump(jit_of(tasks, process)->jit, tasks->objects->search, record->pid,
                           map->path);
        return;
    }
    struct object *object = objects_of_mapping(tasks->objects, map);
    /* Now, while the process is most likely to be there still. */
    if (!object)
        jit_of(tasks, process);
    uint64_t file_offset = object && object->kind == OBJECT_FILE ? map->file_offset : 0;
    space_map(&process->space,
              (struct mapping){map->start, map->start + map->size, file_offset, object});
}

void tasks_update(struct tasks *tasks, const struct record *record)
{
    if (record->type == PERF_RECORD_FORK)
        take_fork(tasks, record);
    else if (record->type == PERF_RECORD_EXIT)
        take_exit(tasks, record);
    else if (record->type == PERF_RECORD_COMM)
        take_comm(tasks, record);
    else
        take_map(tasks, record);
}

struct object *tasks_object(struct tasks *tasks, struct process *process,
                            const struct mapping *mapping)
{
    struct object *object = mapping->object;
    if (object && object->state == OBJECT_UNOPENED && object->kind != OBJECT_OTHER) {
        struct object_use use = {process->pid, mapping->start, mapping->end};
        memcpy(use.ancestors, process->ancestors, sizeof use.ancestors);
        object_open(object, tasks->objects->search, use);
    }
    /* A JIT that keeps writing and executing apart maps one memfd twice. */
    if (!object ||
        (object->state != OBJECT_OPEN && str_starts(str_from(object->path), STR("/memfd:"))))
        return jit_of(tasks, process);
    return object;
}

void tasks_deinit(struct tasks *tasks)
{
    table_each (slot, &tasks->threads)
        free_thread(tasks, slot->value.pointer);
    table_deinit(&tasks->threads);
    table_deinit(&tasks->processes);
    array_deinit(&tasks->exited);
}
