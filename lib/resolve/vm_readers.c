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
    /* In a period. They take a worker about a fifth of it. */
    SAMPLES_FOR_EACH_READER = 600
};

static void destroy_process_vm(struct object_part *part)
{
    struct process_vm *shared = (struct process_vm *)part;
    array_each (reader, &shared->readers) {
        vm_destroy((*reader)->vm);
        remote_deinit(&(*reader)->memory);
        array_deinit(&(*reader)->hints);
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

static struct vm *create_vm(const struct process_vm *shared)
{
    return vm_create(vm_build_of(shared->object), shared->object->files[FOR_UNWINDING],
                     shared->load_bias);
}

/* They are doubled, as each change moves threads to readers that know nothing of them. */
static void add_readers_for_load(struct process_vm *shared, size_t most, uint64_t time_ns)
{
    if (time_ns > shared->period_end_ns) {
        shared->period_end_ns = time_ns + PERIOD_NS;
        shared->samples_in_period = 0;
    }
    size_t wanted = shared->readers.count;
    if (++shared->samples_in_period > wanted * SAMPLES_FOR_EACH_READER &&
        (shared->has_run_code || shared->writes_map))
        wanted = MIN(2 * wanted, most);
    while (shared->readers.count < MAX(wanted, 1)) {
        struct vm_reader *reader = memory_new(struct vm_reader);
        *reader = (struct vm_reader){shared, create_vm(shared)};
        array_push(&shared->readers, reader);
    }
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
    add_readers_for_load(shared, MIN(options->most_readers, process->living_threads),
                         sample->time_ns);
    uint64_t hash = hash_continue(0, &sample->tid, sizeof sample->tid);
    struct vm_reader *reader = shared->readers.items[hash % shared->readers.count];
    if (!writes_map(shared, process, sample->time_ns) && reader->vm->unreadable)
        report_unreadable(options->notices, reader);
    if (reader->vm->unreadable)
        return NULL;
    if (reader->vm->arena.size > CACHE_LIMIT) {
        vm_destroy(reader->vm);
        reader->vm = create_vm(shared);
    }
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
