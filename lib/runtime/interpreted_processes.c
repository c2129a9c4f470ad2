#include "runtime/interpreted_processes.h"

#include "base/clock.h"

#include <pthread.h>
#include <sys/eventfd.h>

struct known_process {
    struct interpreted_process process;
    uint64_t since_ns;
};

struct interpreted_processes {
    int wake_fd;
    pthread_mutex_t lock;
    struct table by_pid;
    uint64_t last_serial;
    atomic_bool exist;
    _Atomic uint64_t met_vm_ns;
};

struct interpreted_processes *interpreted_processes_create(int wake_fd)
{
    struct interpreted_processes *processes = memory_new(struct interpreted_processes);
    processes->wake_fd = wake_fd;
    pthread_mutex_init(&processes->lock, NULL);
    return processes;
}

static void destroy_known(struct known_process *known)
{
    if (known)
        object_release(known->process.object);
    free(known);
}

void interpreted_processes_destroy(struct interpreted_processes *processes)
{
    if (!processes)
        return;
    table_each (slot, &processes->by_pid)
        destroy_known(slot->value.pointer);
    table_deinit(&processes->by_pid);
    pthread_mutex_destroy(&processes->lock);
    free(processes);
}

static struct known_process *find(const struct interpreted_processes *processes, int32_t pid)
{
    return table_get(&processes->by_pid, (uint32_t)pid).pointer;
}

/* Unless something later is known. With no object, the process is removed. Needs the lock. */
static void replace(struct interpreted_processes *processes, int32_t pid, uint64_t time_ns,
                    struct interpreted_process process)
{
    struct known_process *old = find(processes, pid);
    if (old ? old->since_ns >= time_ns : !process.object)
        return;
    table_remove(&processes->by_pid, (uint32_t)pid);
    if (process.object) {
        struct known_process *known = memory_new(struct known_process);
        *known = (struct known_process){
            {object_hold(process.object), process.load_bias, ++processes->last_serial}, time_ns};
        table_add(&processes->by_pid, (uint32_t)pid, TABLE_POINTER(known));
    }
    destroy_known(old);
    bool exist = processes->by_pid.count;
    if (!atomic_exchange(&processes->exist, exist) && exist)
        eventfd_write(processes->wake_fd, 1);
}

/* A mapping starts at a page, and so perhaps a little before its segment. */
static bool find_load_bias(const struct elf_file *file, const struct record_map *map,
                           uint64_t *bias)
{
    array_each (segment, &file->segments) {
        if (segment->flags & PF_X && segment->file_offset < map->file_offset + map->size &&
            map->file_offset < segment->file_offset + segment->size) {
            *bias = map->start - map->file_offset + segment->file_offset - segment->elf_address;
            return true;
        }
    }
    return false;
}

void interpreted_processes_map(struct interpreted_processes *processes, const struct record *record,
                               struct object *object)
{
    if (object && object->vm_build && !atomic_exchange(&processes->met_vm_ns, clock_now_ns()))
        eventfd_write(processes->wake_fd, 1);
    const struct interpreter *interpreter = interpreter_of(object);
    struct interpreted_process process = {object};
    if (!interpreter || interpreter->unreadable ||
        !find_load_bias(object->files[FOR_UNWINDING], &record->map, &process.load_bias))
        return;
    pthread_mutex_lock(&processes->lock);
    const struct known_process *known = find(processes, record->pid);
    if (!known || known->process.object == object)
        replace(processes, record->pid, record->time_ns, process);
    pthread_mutex_unlock(&processes->lock);
}

void interpreted_processes_prefer(struct interpreted_processes *processes,
                                  const struct record *sample, struct object *object,
                                  uint64_t address, uint64_t file_offset)
{
    uint64_t elf_address;
    if (!elf_file_address_of(object->files[FOR_UNWINDING], file_offset, &elf_address))
        return;
    struct interpreted_process process = {object, address - elf_address};
    pthread_mutex_lock(&processes->lock);
    const struct known_process *known = find(processes, sample->pid);
    if (known && (known->process.object != object || known->process.load_bias != process.load_bias))
        replace(processes, sample->pid, sample->time_ns, process);
    pthread_mutex_unlock(&processes->lock);
}

void interpreted_processes_update(struct interpreted_processes *processes,
                                  const struct record *record)
{
    if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
        interpreted_processes_forget(processes, record->pid, record->time_ns);
    /* A fork that is made up for what was already running inherits nothing. */
    if (record->type != PERF_RECORD_FORK || record->pid == record->task.parent_pid ||
        record->misc & PERF_RECORD_MISC_FORK_EXEC || !processes->exist)
        return;
    pthread_mutex_lock(&processes->lock);
    const struct known_process *parent = find(processes, record->task.parent_pid);
    replace(processes, record->pid, record->time_ns,
            parent ? parent->process : (struct interpreted_process){0});
    pthread_mutex_unlock(&processes->lock);
}

void interpreted_processes_forget(struct interpreted_processes *processes, int32_t pid,
                                  uint64_t time_ns)
{
    if (!processes->exist)
        return;
    pthread_mutex_lock(&processes->lock);
    replace(processes, pid, time_ns, (struct interpreted_process){0});
    pthread_mutex_unlock(&processes->lock);
}

uint64_t interpreted_processes_met_vm_ns(const struct interpreted_processes *processes)
{
    return processes->met_vm_ns;
}

bool interpreted_processes_exist(const struct interpreted_processes *processes)
{
    return processes->exist;
}

bool interpreted_processes_find(struct interpreted_processes *processes, int32_t pid,
                                struct interpreted_process *found)
{
    if (!processes->exist)
        return false;
    pthread_mutex_lock(&processes->lock);
    const struct known_process *known = find(processes, pid);
    if (known) {
        *found = known->process;
        object_hold(found->object);
    }
    pthread_mutex_unlock(&processes->lock);
    return known;
}
