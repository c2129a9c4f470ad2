#include "process/tasks.h"

#include "process/jit_files.h"
#include "process/snapshot.h"
#include "symbol/stored_names.h"

#include <stdio.h>
#include <sys/param.h>

/* A thread is still sampled for a moment after its EXIT record. */
#define LINGER_NS NS_PER_S
/* How far the time of a file may be behind: with any file system, and with a usual one. */
#define COARSEST_FILE_TIME_NS NS_PER_S
#define USUAL_FILE_TIME_NS (10 * NS_PER_MS)

struct process *tasks_find_process(const struct tasks *tasks, int32_t pid)
{
    return table_get(&tasks->processes, (uint32_t)pid).pointer;
}

struct thread *tasks_find_thread(const struct tasks *tasks, int32_t tid)
{
    return table_get(&tasks->threads, (uint32_t)tid).pointer;
}

static struct process *add_process(struct tasks *tasks, int32_t pid)
{
    struct process *process = memory_new(struct process);
    process->pid = pid;
    table_put(&tasks->processes, (uint32_t)pid, TABLE_POINTER(process));
    return process;
}

static struct process *find_or_add_process(struct tasks *tasks, int32_t pid)
{
    struct process *process = tasks_find_process(tasks, pid);
    return process ? process : add_process(tasks, pid);
}

static struct object *jit_of(struct tasks *tasks, struct process *process)
{
    if (!process->jit) {
        process->jit = objects_create_jit(tasks->objects, process->pid, process->map_not_before_ns);
        process->jit->parent = object_hold(process->parents_jit);
    }
    return process->jit;
}

/* `time_ns` is 0 if unknown. */
static void end_jit(struct process *process, uint64_t time_ns)
{
    if (process->jit)
        jit_files_end(jit_files_of(process->jit), time_ns, process->jit->references > 1);
    object_release(process->jit);
    object_release(process->parents_jit);
    process->jit = process->parents_jit = NULL;
    if (process->vm)
        process->vm->destroy(process->vm);
    process->vm = NULL;
    process->vm_text.size = 0;
}

static void free_thread(struct tasks *tasks, struct thread *thread)
{
    struct process *process = thread->process;
    process->living_threads -= !thread->has_exited;
    *thread->link_to_it = thread->next_sibling;
    if (thread->next_sibling)
        thread->next_sibling->link_to_it = thread->link_to_it;
    free(thread);
    if (process->threads)
        return;
    if (tasks_find_process(tasks, process->pid) == process)
        table_remove(&tasks->processes, (uint32_t)process->pid);
    end_jit(process, 0);
    address_space_deinit(&process->space);
    object_release(process->program);
    free(process);
}

static struct thread *add_thread(struct tasks *tasks, struct process *process, int32_t tid)
{
    struct thread *thread = memory_new(struct thread);
    thread->tid = tid;
    thread->process = process;
    thread->link_to_it = &process->threads;
    thread->next_sibling = process->threads;
    if (thread->next_sibling)
        thread->next_sibling->link_to_it = &thread->next_sibling;
    process->threads = thread;
    process->living_threads++;
    snprintf(thread->comm, sizeof thread->comm, tid ? ":%d" : "swapper", tid);

    struct thread *old = tasks_find_thread(tasks, tid);
    table_put(&tasks->threads, (uint32_t)tid, TABLE_POINTER(thread));
    if (old)
        free_thread(tasks, old);
    return thread;
}

struct thread *tasks_thread(struct tasks *tasks, int32_t pid, int32_t tid)
{
    /* In its last moments a thread has no id. Its process's first thread stands in for it. */
    bool has_lost_id = tid == -1 && pid > 0 && tasks_find_thread(tasks, pid);
    struct thread *thread = tasks_find_thread(tasks, has_lost_id ? pid : tid);
    if (thread && (thread->process->pid == pid || pid == -1))
        return thread;
    return add_thread(tasks, find_or_add_process(tasks, pid), tid);
}

static void end_thread(struct tasks *tasks, struct thread *thread, uint64_t time_ns)
{
    if (thread->has_exited)
        return;
    thread->has_exited = true;
    thread->exit_time_ns = time_ns;
    array_push(&tasks->exited, thread->tid);
    if (--thread->process->living_threads == 0)
        end_jit(thread->process, time_ns);
}

static void inherit(struct process *child, const struct process *parent, uint64_t time_ns)
{
    address_space_share(&child->space, &parent->space);
    child->program = object_hold(parent->program);
    child->interpreter_address = parent->interpreter_address;
    child->vm_text = parent->vm_text;
    child->parents_jit = object_hold(parent->jit ? parent->jit : parent->parents_jit);
    child->ancestors[0] = parent->pid;
    memcpy(child->ancestors + 1, parent->ancestors,
           sizeof child->ancestors - sizeof *child->ancestors);
    child->repair.trusted_since_ns = MIN(parent->repair.trusted_since_ns, time_ns);
    child->repair.mappings_when_read = child->space.count;
}

static void take_fork(struct tasks *tasks, const struct record *record)
{
    const struct thread *parent = tasks_find_thread(tasks, record->task.parent_tid);
    bool is_new_process = record->pid == record->tid && record->pid != record->task.parent_pid;
    struct process *process =
        (is_new_process ? add_process : find_or_add_process)(tasks, record->pid);
    /* perf makes up forks for what is already running, and follows them with the real mappings. */
    if (is_new_process && !(record->misc & PERF_RECORD_MISC_FORK_EXEC)) {
        process->map_not_before_ns = record->time_ns ? record->time_ns - COARSEST_FILE_TIME_NS : 0;
        if (parent)
            inherit(process, parent->process, record->time_ns);
    }

    char comm[COMM_SIZE] = "";
    if (parent && parent->comm[0] != ':')
        memcpy(comm, parent->comm, sizeof comm);
    size_t title_len = comm[0] ? parent->title_len : 0;
    struct thread *thread = add_thread(tasks, process, record->tid);
    thread->title_len = title_len;
    thread->is_announced = comm[0];
    if (comm[0])
        memcpy(thread->comm, comm, sizeof comm);
}

static void take_exec(struct tasks *tasks, struct thread *thread, uint64_t time_ns)
{
    struct process *process = thread->process;
    /* A thread that execs takes over the id of the leader, and no EXIT is sent for its own. */
    process->living_threads += thread->has_exited;
    thread->has_exited = false;
    for (struct thread *other = process->threads; other; other = other->next_sibling)
        if (other != thread)
            end_thread(tasks, other, time_ns);
    if (process->jit && time_ns)
        process->map_not_before_ns = time_ns - USUAL_FILE_TIME_NS;
    end_jit(process, time_ns);
    address_space_deinit(&process->space);
    object_release(process->program);
    process->program = NULL;
    process->in_exec = true;
    process->repair = (struct repair_state){.trusted_since_ns = time_ns};
}

void tasks_update(struct tasks *tasks, const struct record *record)
{
    if (record->type == PERF_RECORD_FORK) {
        take_fork(tasks, record);
    } else if (record->type == PERF_RECORD_COMM) {
        struct thread *thread = tasks_thread(tasks, record->pid, record->tid);
        struct str comm = record->task.comm;
        if (!str_ends(comm, STR("}")))
            comm = str_head(comm, LONGEST_OWN_COMM);
        snprintf(thread->comm, sizeof thread->comm, "%.*s", STR_ARG(comm));
        thread->title_len = 0;
        thread->is_announced = true;
        if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
            take_exec(tasks, thread, record->time_ns);
    } else {
        struct thread *thread = tasks_find_thread(tasks, record->tid);
        if (thread)
            end_thread(tasks, thread, record->time_ns);
    }
}

void tasks_sweep(struct tasks *tasks, uint64_t now_ns)
{
    objects_sweep(tasks->objects, now_ns);
    if (now_ns <= tasks->swept_at_ns + LINGER_NS)
        return;
    size_t kept = 0;
    array_each (tid, &tasks->exited) {
        struct thread *thread = tasks_find_thread(tasks, *tid);
        if (!thread || !thread->has_exited)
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

/* A JIT that keeps writing and executing apart maps one file twice. No loader shares a mapping. */
static bool is_file_of_jit(struct tasks *tasks, const struct record_map *map, struct object *object)
{
    if (!map->is_shared || !object || object->kind != OBJECT_FILE || object->identity.build_id.len)
        return false;
    if (object->state == OBJECT_UNOPENED)
        objects_open(tasks->objects, object);
    return object->state != OBJECT_OPEN && !object->pe;
}

struct mapping tasks_mapping_for(struct tasks *tasks, const struct process *process,
                                 const struct record_map *map, uint64_t time_ns)
{
    struct mapper mapper = {process->pid, map->start, map->start + map->size, time_ns};
    memcpy(mapper.ancestors, process->ancestors, sizeof mapper.ancestors);
    struct object *object = objects_of_mapping(tasks->objects, map, &mapper);
    if (is_file_of_jit(tasks, map, object))
        object = NULL;
    uint64_t file_offset = object && object->kind == OBJECT_FILE ? map->file_offset : 0;
    return (struct mapping){mapper.start, mapper.end, file_offset, object};
}

/* Anonymous memory, or a file as of hugetlbfs, which at best starts as the original does. */
static bool may_be_copy_of(const struct object *original, const struct object *object)
{
    if (!original || original->kind != OBJECT_FILE || original == object)
        return false;
    if (!object)
        return true;
    const struct build_id *id = &object->identity.build_id;
    return id->len ? build_id_equal(id, &original->identity.build_id)
                   : object->kind == OBJECT_FILE && object->state != OBJECT_OPEN && !object->pe;
}

/* No unmapping is reported, so this tells moved text from a JIT that has come after dlclose(). */
static bool is_still_loaded(const struct process *process, const struct mapping *old)
{
    struct snapshot snapshot;
    bool is_loaded = false;
    snapshot_init(&snapshot, process->pid, false);
    array_each (moved, &snapshot.moved) {
        struct str path = moved->path;
        str_drop(&path, STR(PATH_DELETED));
        is_loaded |= str_equal(path, object_plain_path(old->object)) &&
                     moved->start - moved->file_offset == old->start - old->file_offset;
    }
    snapshot_deinit(&snapshot);
    return is_loaded;
}

static bool is_moved_text(struct tasks *tasks, const struct process *process,
                          const struct mapping *old, const struct mapping *added)
{
    if (!may_be_copy_of(old->object, added->object))
        return false;
    if (old->object != process->program)
        return tasks->is_live && old->object->state == OBJECT_OPEN && is_still_loaded(process, old);
    if (old->object->state == OBJECT_UNOPENED)
        objects_open(tasks->objects, old->object);
    const struct elf_file *file = old->object->files[FOR_UNWINDING];
    return !file || !moved_text_is_unlikely(file);
}

/* The stored names of an object are found by this, so all its mappings must agree on it. */
static void describe_file(struct record_map *map, const struct object *object)
{
    map->build_id = object->identity.build_id;
    map->device = object->identity.device;
    map->inode = object->identity.inode;
    map->generation = object->identity.generation;
}

static void map_part(struct tasks *tasks, struct process *process, struct record_map map,
                     const struct mapping *whole, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    uint64_t skipped = start - whole->start;
    map.start = start;
    map.size = end - start;
    map.file_offset += skipped;
    /* The kernel leaves the build id out when its page is not in memory, and /proc never has it. */
    if (whole->object && !map.build_id.len)
        describe_file(&map, whole->object);
    /* Now, while the process is most likely to be there still. */
    if (!whole->object)
        jit_of(tasks, process);
    /* perf looks in a map only for anonymous code, and a JIT's file is soon gone. */
    if (!whole->object && map.is_shared)
        map = (struct record_map){start, map.size, .is_code = true, .path = STR(PATH_OF_ANONYMOUS)};
    if (whole->object && whole->object->interpreter)
        process->interpreter_address = start;
    if (whole->object && whole->object->vm_build && map.size > process->vm_text.size) {
        process->vm_text.middle = start + map.size / 2;
        process->vm_text.size = map.size;
    }
    array_push(&tasks->applied, map);
    address_space_map(&process->space,
                      (struct mapping){start, end, whole->file_offset + skipped, whole->object});
}

static void map_code(struct tasks *tasks, struct process *process, const struct record *record)
{
    struct mapping added = tasks_mapping_for(tasks, process, &record->map, record->time_ns);
    /* The kernel maps the program first. It is the lowest as a rule, but /proc can be asked. */
    if (!process->space.count && !process->program && (process->in_exec || !tasks->is_live))
        process->program = object_hold(added.object);

    uint64_t done = added.start;
    const struct mapping *next;
    for (uint64_t at = done;
         (next = address_space_from(&process->space, at)) && next->start < added.end;) {
        struct mapping old = *next;
        at = old.end;
        if (is_moved_text(tasks, process, &old, &added)) {
            map_part(tasks, process, record->map, &added, done, old.start);
            done = old.end;
        }
    }
    map_part(tasks, process, record->map, &added, done, added.end);
}

static void unmap(struct process *process, const struct record_map *map)
{
    address_space_unmap(&process->space, map->start, map->start + map->size);
    if (process->space.count)
        return;
    end_jit(process, 0);
    object_release(process->program);
    process->program = NULL;
}

const record_maps *tasks_map(struct tasks *tasks, const struct record *record)
{
    const struct record_map *map = &record->map;
    tasks->applied.count = 0;
    if (map->is_code) {
        struct process *process = tasks_thread(tasks, record->pid, record->tid)->process;
        if (jit_files_is_dump(map->path)) {
            objects_set_jit_dump(tasks->objects, jit_of(tasks, process), map, record->time_ns);
        } else if (str_equal(map->path, STR(PATH_OF_UNMAPPED))) {
            unmap(process, map);
        } else {
            map_code(tasks, process, record);
            return &tasks->applied;
        }
    }
    array_push(&tasks->applied, *map);
    return &tasks->applied;
}

static bool was_recorded_as_jit_code(struct tasks *tasks, struct process *process,
                                     const struct mapping *mapping)
{
    const struct stored_object *jit = objects_stored_names(tasks->objects, jit_of(tasks, process));
    return jit && stored_object_has_place_in(jit, mapping->start, mapping->end);
}

static bool is_unidentified_file(const struct tasks *tasks, const struct object *object)
{
    return object->kind == OBJECT_FILE && object->state != OBJECT_OPEN && !object->pe &&
           !object->identity.build_id.len && !objects_stored_names(tasks->objects, object);
}

static bool may_hold_jit_code(struct tasks *tasks, struct process *process,
                              const struct mapping *mapping)
{
    const struct object *object = mapping->object;
    struct str path = str_from(object->path);
    if (!is_unidentified_file(tasks, object))
        return false;
    if (!tasks->is_live && was_recorded_as_jit_code(tasks, process, mapping))
        return true;
    /* Shared memory does not last until a replay, so there is no looking at it then. */
    bool may_not_be_elf = object->state == OBJECT_NOT_ELF || str_starts(path, STR("/dev/shm/"));
    return str_starts(path, STR("/memfd:")) ||
           (may_not_be_elf && jit_files_exist(jit_files_of(jit_of(tasks, process))));
}

struct object *tasks_object(struct tasks *tasks, struct process *process,
                            const struct mapping *mapping)
{
    struct object *object = mapping->object;
    if (object && object->state == OBJECT_UNOPENED)
        objects_open(tasks->objects, object);
    return !object || may_hold_jit_code(tasks, process, mapping) ? jit_of(tasks, process) : object;
}

bool tasks_object_is_settled(const struct tasks *tasks, const struct object *object)
{
    bool has_file = object->kind == OBJECT_FILE || object->kind == OBJECT_VDSO;
    return !(has_file && object->state == OBJECT_UNOPENED) && !is_unidentified_file(tasks, object);
}

void tasks_deinit(struct tasks *tasks)
{
    table_each (slot, &tasks->threads)
        free_thread(tasks, slot->value.pointer);
    table_deinit(&tasks->threads);
    table_deinit(&tasks->processes);
    array_deinit(&tasks->exited);
    array_deinit(&tasks->applied);
}
