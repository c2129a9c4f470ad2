#include "resolve/vm_walk.h"

#include "process/jit_files.h"
#include "process/kernel_clock.h"
#include "runtime/runtime.h"

/* Of what one process's VM has cached. A large Java service needs a third of it. */
#define CACHE_LIMIT (48 * MIB)
/* A hint saves a system call if it is used, and after a pause it is unlikely to be. */
#define HINTS_LAST_NS (50 * NS_PER_MS)
/* A VM starts its map before it runs any code, unless it is asked for one later. */
#define BETWEEN_LOOKS_FOR_MAP_NS (250 * NS_PER_MS)

/* A process's `vm`. */
struct process_vm {
    struct object_part part;
    struct object *object; /* that holds the VM */
    struct vm *vm;
    struct remote memory;
    remote_hints hints;
    uint64_t read_at_ns;
    bool has_run_code, writes_map;
    uint64_t seek_map_after_ns;
};

/* A frame that the VM has taken for its own. */
struct claim {
    uint64_t address, sp;
    size_t calls_end;
    bool keeps_native;
};

struct vm_walk {
    const struct notices *notices;
    bool wants_lines;
    struct interpreted_places *places;

    /* Of the sample in hand. */
    struct process *process;
    struct process_vm *own;
    const struct walk_input *input;
    uint64_t sampled_at_ns;
    size_t depth;
    struct unwind_rule rules[2]; /* of the last frame and of its callee */
    ARRAY(struct claim) claims;
    vm_calls calls;
    ARRAY(struct location) natives;
};

struct vm_walk *vm_walk_create(struct interpreted_places *places, const struct notices *notices,
                               bool wants_lines)
{
    struct vm_walk *walk = memory_new(struct vm_walk);
    walk->places = places;
    walk->notices = notices;
    walk->wants_lines = wants_lines;
    return walk;
}

void vm_walk_destroy(struct vm_walk *walk)
{
    if (!walk)
        return;
    array_deinit(&walk->claims);
    array_deinit(&walk->calls);
    array_deinit(&walk->natives);
    free(walk);
}

static void destroy_process_vm(struct object_part *part)
{
    struct process_vm *own = (struct process_vm *)part;
    vm_destroy(own->vm);
    remote_deinit(&own->memory);
    array_deinit(&own->hints);
    object_release(own->object);
    free(own);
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
    struct process_vm *own = memory_new(struct process_vm);
    own->part.destroy = destroy_process_vm;
    own->object = object_hold(object);
    own->vm = vm_create(vm_build_of(object), object->files[FOR_UNWINDING], address - elf_address);
    process->vm = &own->part;
    return own;
}

static void report_unreadable(const struct vm_walk *walk)
{
    struct vm_build *build = vm_build_of(walk->own->object);
    if (!build->was_reported)
        notice(walk->notices,
               "%s: this %s%s%s %s, so its code is named only if it writes a perf map; see "
               "pflame(7)",
               walk->own->object->path, build->kind->name, *build->version ? " " : "",
               build->version, walk->own->vm->unreadable);
    build->was_reported = true;
}

/* Samples come in batches, and one view that is later than all of them serves them all. */
static void renew_view(struct process_vm *own, int32_t pid, uint64_t sampled_at_ns)
{
    if (sampled_at_ns < own->read_at_ns && !remote_is_spent(&own->memory))
        return;
    uint64_t now_ns = kernel_clock_now_ns();
    remote_end(&own->memory, &own->hints);
    if (now_ns > own->read_at_ns + HINTS_LAST_NS)
        own->hints.count = 0;
    own->read_at_ns = now_ns;
    remote_begin(&own->memory, pid, &own->hints);
}

static bool writes_map(struct process_vm *own, const struct process *process, uint64_t time_ns)
{
    if (own->writes_map || !process->jit || time_ns < own->seek_map_after_ns)
        return own->writes_map;
    own->writes_map = jit_files_exist(jit_files_of(process->jit));
    own->seek_map_after_ns = own->has_run_code ? time_ns + BETWEEN_LOOKS_FOR_MAP_NS : 0;
    return own->writes_map;
}

bool vm_walk_begin(struct vm_walk *walk, struct process *process, const struct record *sample,
                   const struct walk_input *input)
{
    struct process_vm *own = (struct process_vm *)process->vm;
    if (!process->vm_text.size || (!own && !(own = open_process_vm(process))))
        return false;
    walk->process = process;
    walk->own = own;
    walk->input = input;
    walk->sampled_at_ns = sample->time_ns;
    walk->depth = walk->claims.count = walk->calls.count = 0;
    struct vm *vm = own->vm;
    if (vm->unreadable) {
        if (!writes_map(own, process, sample->time_ns))
            report_unreadable(walk);
        return false;
    }
    if (vm->arena.size > CACHE_LIMIT) {
        own->vm = vm_create(vm->build, vm->file, vm->load_bias);
        vm_destroy(vm);
    }
    writes_map(own, process, sample->time_ns);
    renew_view(own, process->pid, sample->time_ns);
    return true;
}

/* The walk starts again if it finds that it must follow every register. */
static void restart_at_leaf(struct vm_walk *walk, const struct registers *registers, bool is_caller)
{
    const struct walk_input *input = walk->input;
    if (!is_caller &&
        registers->values[input->cpu->sp] == input->registers.values[input->cpu->sp] &&
        registers->values[input->cpu->pc] == input->registers.values[input->cpu->pc])
        walk->depth = walk->claims.count = walk->calls.count = 0;
}

/* Its options are all in place by the time that it runs code of its own. */
static void ask_for_map_at_exit(struct process_vm *own, const struct process *process)
{
    if (own->has_run_code || !process->jit)
        return;
    own->has_run_code = true;
    own->writes_map |= runtimes_write_map_at_exit(jit_files_of(process->jit));
}

struct unwind_rule *vm_walk_step(struct vm_walk *walk, const struct location *location,
                                 const struct registers *registers, bool is_caller)
{
    struct process_vm *own = walk->own;
    struct vm *vm = own->vm;
    if (vm->unreadable)
        return NULL;
    restart_at_leaf(walk, registers, is_caller);
    struct vm_frame frame = {.memory = &own->memory,
                             .sampled_at_ns = walk->sampled_at_ns,
                             .read_at_ns = own->read_at_ns,
                             .wants_names = !own->writes_map,
                             .wants_lines = walk->wants_lines,
                             .cpu = walk->input->cpu,
                             .stack = walk_input_stack(walk->input),
                             .registers = registers,
                             .depth = walk->depth++,
                             .is_caller = is_caller,
                             .address = location->address,
                             .is_anonymous = location_is_in(location, OBJECT_JIT),
                             .calls = &walk->calls};
    if (location->object == own->object)
        elf_file_address_of(vm->file, location->offset, &frame.elf_address);
    own->memory.has_failed = own->memory.is_one_off = false;
    size_t calls_start = walk->calls.count;
    bool is_own = vm->build->kind->read_frame(vm, &frame);
    if (own->memory.is_forbidden)
        vm->unreadable = "runs in a process whose memory this user may not read (sudo would)";
    if (!is_own || vm->unreadable) {
        walk->calls.count = calls_start;
        return NULL;
    }
    ask_for_map_at_exit(own, walk->process);
    array_push(&walk->claims, (struct claim){frame.address, registers->values[frame.cpu->sp],
                                             walk->calls.count, frame.keeps_native});
    struct unwind_rule *rule = &walk->rules[frame.depth % COUNT_OF(walk->rules)];
    *rule = frame.rule;
    return rule;
}

bool vm_walk_has_names(const struct vm_walk *walk)
{
    return !walk->own->writes_map && !walk->own->vm->unreadable;
}

static void add_call(struct chain *chain, struct object *object, const struct vm_call *call)
{
    static const struct vm_function unknown = {{"", 0}, {"", 0}};
    const struct vm_function *function = call->function ? call->function : &unknown;
    uint64_t offset = interpreted_object_add(
        object, &(struct interpreted_place_key){function->hash, function->name, function->path,
                                                call->function ? call->line : 0});
    array_push(&chain->locations,
               (struct location){object, offset, interpreted_object_map(object).start + offset});
}

/* Nothing will name anonymous code that the VM does not know, so nothing should wait for that. */
static void add_native(struct chain *chain, struct object *object, const struct location *native)
{
    if (location_is_in(native, OBJECT_JIT))
        add_call(chain, object, &(struct vm_call){0});
    else
        array_push(&chain->locations, *native);
}

static bool has_anonymous_code(const struct chain *chain)
{
    array_each (location, &chain->locations)
        if (location_is_in(location, OBJECT_JIT))
            return true;
    return false;
}

bool vm_walk_name(struct vm_walk *walk, const walk_frames *frames, struct chain *chain)
{
    if (!walk->claims.count && !has_anonymous_code(chain))
        return false;
    struct object *object =
        interpreted_places_object(walk->places, walk->own->vm->build->kind->object);
    size_t user_start = chain->locations.count - frames->count;
    walk->natives.count = 0;
    for (size_t i = 0; i < frames->count; i++)
        array_push(&walk->natives, chain->locations.items[user_start + i]);
    chain->locations.count = user_start;

    size_t next_claim = 0, next_call = 0;
    for (size_t i = 0; i < frames->count; i++) {
        const struct claim *claim =
            next_claim < walk->claims.count ? &walk->claims.items[next_claim] : NULL;
        bool is_claimed =
            claim && claim->address == frames->items[i].address && claim->sp == frames->items[i].sp;
        if (!is_claimed || claim->keeps_native)
            add_native(chain, object, &walk->natives.items[i]);
        for (; is_claimed && next_call < claim->calls_end; next_call++)
            add_call(chain, object, &walk->calls.items[next_call]);
        next_claim += is_claimed;
    }
    if (chain->locations.count == user_start)
        add_call(chain, object, &(struct vm_call){0});
    chain->locations.items[user_start].is_leaf = true;
    return true;
}
