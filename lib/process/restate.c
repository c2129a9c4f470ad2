#include "process/restate.h"

#include "process/jit_files.h"

struct restating {
    const struct event *event;
    struct record_sink *sink;
    struct error *error;
    bool ok;
};

static void send(struct restating *to, struct record record)
{
    record.event = to->event;
    uint16_t mode = record.pid < 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    record.misc |= mode;
    to->ok = to->ok && to->sink->take(to->sink, &record, to->error);
}

struct record_map restate_mapping(const struct mapping *mapping)
{
    const struct object *object = mapping->object;
    struct record_map map = {mapping->start, mapping->end - mapping->start, mapping->file_offset,
                             .is_code = true, .path = STR(PATH_OF_ANONYMOUS)};
    if (!object)
        return map;
    map.path = object->kind == OBJECT_VDSO ? STR("[vdso]") : str_from(object->path);
    map.build_id = object->identity.build_id;
    map.device = object->identity.device;
    map.inode = object->identity.inode;
    map.generation = object->identity.generation;
    return map;
}

static void send_space(struct restating *to, int32_t pid, const struct address_space *space)
{
    const struct mapping *mapping;
    for (uint64_t at = 0; (mapping = address_space_from(space, at)); at = mapping->end) {
        bool is_symbol = mapping->object && mapping->object->kind == OBJECT_KERNEL_SYMBOL;
        send(to, (struct record){is_symbol ? PERF_RECORD_KSYMBOL : PERF_RECORD_MMAP2, .pid = pid,
                                 .tid = pid < 0 ? 0 : pid, .map = restate_mapping(mapping)});
    }
}

static void send_kernel(struct restating *to, const struct objects *objects)
{
    const struct object *kernel = objects_kernel(objects);
    if (!kernel)
        return;
    SCOPED_BUFFER(path);
    buffer_printf(&path, "%s%s", kernel->path, kernel->anchor_symbol);
    struct record_map image = {kernel->start_address,  kernel->end_address - kernel->start_address,
                               kernel->anchor_address, .build_id = kernel->identity.build_id,
                               .is_code = true,        .path = buffer_str(&path)};
    send(to, (struct record){PERF_RECORD_MMAP2, .pid = -1, .map = image});
    send_space(to, -1, objects_kernel_extras(objects));
}

/* With a parent of 0 it inherits nothing, like the forks that perf makes up. */
static void send_fork(struct restating *to, int32_t pid, int32_t parent)
{
    if (pid > 0)
        send(to, (struct record){PERF_RECORD_FORK, parent ? 0 : PERF_RECORD_MISC_FORK_EXEC,
                                 .pid = pid, .tid = pid, .task = {parent, parent}});
}

/* It keeps its time, by which the dump's own clock is set. */
static void send_jit_dump(struct restating *to, const struct object *jit)
{
    const struct jit_files *files = jit ? jit_files_of(jit) : NULL;
    if (files && files->dump_map.path.len)
        send(to, (struct record){PERF_RECORD_MMAP2, .pid = files->pid, .tid = files->pid,
                                 .time_ns = files->dump_mapped_ns, .map = files->dump_map});
}

static void send_process(struct restating *to, const struct process *process)
{
    int32_t pid = process->pid;
    send_fork(to, pid, process->parents_jit ? jit_files_of(process->parents_jit)->pid : 0);
    for (const struct thread *thread = process->threads; thread; thread = thread->next_sibling)
        if (thread->is_announced)
            send(to, (struct record){PERF_RECORD_COMM, .pid = pid, .tid = thread->tid,
                                     .task.comm = str_from(thread->comm)});
    send_space(to, pid, &process->space);
    send_jit_dump(to, process->jit);
}

/*
 * JIT code that came by a fork is named in the files of the ancestor that made it. Those may have
 * ended or changed since, so they are played by stand-ins that have the heir's mappings.
 */
static void send_ancestors(struct restating *to, const struct process *heir)
{
    ARRAY(const struct object *) jits = {0};
    for (const struct object *jit = heir->parents_jit; jit; jit = jit->parent)
        array_push(&jits, jit);
    int32_t parent = 0;
    for (size_t i = jits.count; i-- > 0;) {
        int32_t pid = jit_files_of(jits.items[i])->pid;
        send_fork(to, pid, parent);
        send_space(to, pid, &heir->space);
        send_jit_dump(to, jits.items[i]);
        parent = pid;
    }
    array_deinit(&jits);
}

struct ranked_process {
    size_t jit_ancestors;
    const struct process *process;
};

/* Heirs first, so that the real ancestors replace the stand-ins; and siblings together. */
static int compare_ranks(const void *a, const void *b)
{
    const struct ranked_process *first = a, *second = b;
    if (first->jit_ancestors != second->jit_ancestors)
        return THREE_WAY(second->jit_ancestors, first->jit_ancestors);
    return THREE_WAY((uintptr_t)first->process->parents_jit,
                     (uintptr_t)second->process->parents_jit);
}

bool tasks_restate(const struct tasks *tasks, const struct event *event, struct record_sink *sink,
                   struct error *error)
{
    struct restating to = {event, sink, error, .ok = true};
    ARRAY(struct ranked_process) all = {0};
    table_each (slot, &tasks->processes) {
        struct ranked_process ranked = {.process = slot->value.pointer};
        for (const struct object *jit = ranked.process->parents_jit; jit; jit = jit->parent)
            ranked.jit_ancestors++;
        if (ranked.process->pid >= 0)
            array_push(&all, ranked);
    }
    array_sort(&all, compare_ranks);

    send_kernel(&to, tasks->objects);
    array_each (ranked, &all) {
        if (ranked == all.items || ranked->process->parents_jit != ranked[-1].process->parents_jit)
            send_ancestors(&to, ranked->process);
        send_process(&to, ranked->process);
    }
    array_deinit(&all);
    return to.ok;
}
