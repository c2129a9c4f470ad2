#include "resolve/vm_readers.h"

#include "process/jit_files.h"
#include "process/kernel_clock.h"
#include "runtime/runtime.h"

#include <sys/param.h>

/* Of what one reader has cached. A large Java service needs a third of it. */
#define CACHE_LIMIT (48 * MIB)
/* A hint saves a system call if it is used, and after a pause it is unlikely to be. */
#define HINTS_LAST_NS (50 * NS_PER_MS)
/* A VM starts its map before it runs any code, unless it is asked for one later. */
#define BETWEEN_LOOKS_FOR_MAP_NS (250 * NS_PER_MS)
#define PERIOD_NS (100 * NS_PER_MS)
enum {
    /* In a period. At 10 to 20 us each, they leave a worker ample time to catch up. */
    SAMPLES_FOR_EACH_READER = 600
};

static void deinit_reader(struct vm_reader *reader)
{
    vm_destroy(reader->vm);
    remote_deinit(&reader->memory);
    array_deinit(&reader->hints);
}

static void destroy_process_vm(struct object_part *part)
{
    struct process_vm *shared = (struct process_vm *)part;
    array_each (reader, &shared->readers) {
        deinit_reader(*reader);
        free(*reader);
    }
    array_deinit(&shared->readers);
    object_release(shared->object);
    free(shared);
}

static struct process_vm *open_process_vm(struct process *process)
{
    uint64_t address = process->vm_text.middle, elf_address;
    const struct mapping *mapping = address_space_find(&process->space, address);
    struct object *object = mapping ? mapping->object : NULL;
    if (!vm_build_of(object) ||
        !elf_file_address_of(object->files[FOR_UNWINDING],
                             address - mapping->start + mapping->file_offset, &elf_address))
        return NULL;
    struct process_vm *shared = memory_new(struct process_vm);
    shared->part.destroy = destroy_process_vm;
    shared->object = object_hold(object);
    shared->load_bias = address - elf_address;
    process->vm = &shared->part;
    return shared;
}

/* It keeps its address, as a walk may be waiting for it. `elder` may be NULL, or its own VM. */
static void start_afresh(struct vm_reader *reader, const struct vm *elder)
{
    struct process_vm *shared = reader->shared;
    const struct vm_build *build = vm_build_of(shared->object);
    struct vm *vm = vm_create(build, shared->object->files[FOR_UNWINDING], shared->load_bias);
    if (elder && build->kind->inherit)
        build->kind->inherit(vm, elder);
    deinit_reader(reader);
    *reader = (struct vm_reader){shared, vm};
}

static void use_readers(struct process_vm *shared, size_t count)
{
    while (shared->readers.count < count) {
        array_push(&shared->readers, memory_new(struct vm_reader));
        array_last(&shared->readers)->shared = shared;
    }
    struct vm_reader **readers = shared->readers.items;
    for (size_t i = MIN(count, shared->in_use); i < MAX(count, shared->in_use); i++)
        start_afresh(readers[i], readers[0]->vm);
    shared->in_use = count;
}

/* By doubling and halving, as each change moves threads to readers that know little of them. */
static size_t count_for_load(struct process_vm *shared, size_t most, uint64_t time_ns)
{
    if (time_ns > shared->period_end_ns) {
        shared->period_end_ns = time_ns + PERIOD_NS;
        shared->samples_in_period = 0;
    }
    shared->samples_in_period++;
    shared->most_in_a_period = MAX(shared->most_in_a_period, shared->samples_in_period);
    size_t count = shared->in_use, capacity = count * SAMPLES_FOR_EACH_READER;
    if (shared->samples_in_period > capacity)
        return MAX(count, MIN(2 * count, most));
    if (!cache_term_is_over(&shared->term, time_ns))
        return count;
    bool is_underused = shared->most_in_a_period <= capacity / 4;
    shared->term.end_ns = time_ns + CACHE_TERM_NS;
    shared->most_in_a_period = 0;
    return is_underused ? count / 2 : count;
}

static size_t count_readers(const struct vm_options *options, const struct process *process,
                            uint64_t time_ns)
{
    struct process_vm *shared = (struct process_vm *)process->vm;
    if (!shared->has_run_code && !shared->writes_map)
        return 1;
    size_t count =
        vm_build_of(shared->object)->kind->inherit
            ? count_for_load(shared, MIN(options->most_readers, process->living_threads), time_ns)
            : options->most_readers;
    return MAX(count, 1);
}

/* The first thread has the first reader, however many there are. */
static struct vm_reader *reader_of_thread(const struct process_vm *shared,
                                          const struct record *sample)
{
    uint64_t hash = hash_continue(0, &sample->tid, sizeof sample->tid);
    return shared->readers.items[sample->tid == sample->pid ? 0 : hash % shared->in_use];
}

static bool writes_map(struct process_vm *shared, const struct process *process, uint64_t time_ns)
{
    if (shared->writes_map || !process->jit || time_ns < shared->seek_map_after_ns)
        return shared->writes_map;
    shared->writes_map = jit_files_exist(jit_files_of(process->jit));
    shared->seek_map_after_ns = shared->has_run_code ? time_ns + BETWEEN_LOOKS_FOR_MAP_NS : 0;
    return shared->writes_map;
}

static void report_unreadable(const struct notices *notices, const struct vm_reader *reader)
{
    const struct object *object = reader->shared->object;
    struct vm_build *build = vm_build_of(object);
    if (!build->was_reported)
        notice(notices,
               "%s: this %s%s%s %s, so its code is named only if it writes a perf map; see "
               "pflame(7)",
               object->path, build->kind->name, *build->version ? " " : "", build->version,
               reader->vm->unreadable);
    build->was_reported = true;
}

struct vm_reader *vm_readers_choose(const struct vm_options *options, struct process *process,
                                    const struct record *sample)
{
    struct process_vm *shared = (struct process_vm *)process->vm;
    if (!process->vm_text.size || (!shared && !(shared = open_process_vm(process))))
        return NULL;
    use_readers(shared, count_readers(options, process, sample->time_ns));
    struct vm_reader *reader = reader_of_thread(shared, sample);
    if (!writes_map(shared, process, sample->time_ns) && reader->vm->unreadable)
        report_unreadable(options->notices, reader);
    if (reader->vm->unreadable)
        return NULL;
    if (reader->vm->arena.size > CACHE_LIMIT)
        start_afresh(reader, reader->vm);
    return reader;
}

void vm_reader_renew_view(struct vm_reader *reader, int32_t pid, uint64_t sampled_at_ns)
{
    if (sampled_at_ns < reader->read_at_ns && !remote_is_spent(&reader->memory))
        return;
    uint64_t now_ns = kernel_clock_now_ns();
    remote_end(&reader->memory, &reader->hints);
    if (now_ns > reader->read_at_ns + HINTS_LAST_NS)
        reader->hints.count = 0;
    reader->read_at_ns = now_ns;
    remote_begin(&reader->memory, pid, &reader->hints);
}

/* A VM's options are all in place by the time that it runs code of its own. */
void vm_reader_note_code(struct vm_reader *reader, const struct process *process)
{
    struct process_vm *shared = reader->shared;
    if (shared->has_run_code || shared->writes_map || !process->jit)
        return;
    shared->has_run_code = true;
    shared->writes_map = runtimes_write_map_at_exit(jit_files_of(process->jit));
}
