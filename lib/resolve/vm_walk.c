#include "resolve/vm_walk.h"

/* A frame that the VM has taken for its own. */
struct claim {
    uint64_t address, sp;
    size_t calls_end;
    bool keeps_native;
};

struct vm_walk {
    bool wants_lines;
    struct interpreted_places *places;

    /* Of the sample in hand. */
    const struct process *process;
    struct vm_reader *reader;
    const struct walk_input *input;
    uint64_t sampled_at_ns, earliest_ns;
    size_t depth;
    struct unwind_rule rules[2]; /* of the last frame and of its callee */
    ARRAY(struct claim) claims;
    vm_calls calls;
    ARRAY(struct location) natives;
};

struct vm_walk *vm_walk_create(struct interpreted_places *places, bool wants_lines)
{
    struct vm_walk *walk = memory_new(struct vm_walk);
    walk->places = places;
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

void vm_walk_begin(struct vm_walk *walk, const struct walk_subject *subject,
                   const struct walk_input *input)
{
    walk->process = subject->process;
    walk->reader = subject->vm_reader;
    walk->input = input;
    walk->sampled_at_ns = subject->sample->time_ns;
    walk->earliest_ns = subject->earliest_ns;
    walk->depth = walk->claims.count = walk->calls.count = 0;
    vm_reader_renew_view(walk->reader, walk->process->pid, walk->sampled_at_ns);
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

struct unwind_rule *vm_walk_step(struct vm_walk *walk, const struct location *location,
                                 const struct registers *registers, bool is_caller)
{
    struct vm_reader *reader = walk->reader;
    struct vm *vm = reader->vm;
    if (vm->unreadable)
        return NULL;
    restart_at_leaf(walk, registers, is_caller);
    struct vm_frame frame = {.memory = &reader->memory,
                             .sampled_at_ns = walk->sampled_at_ns,
                             .read_at_ns = reader->read_at_ns,
                             .earliest_ns = walk->earliest_ns,
                             .wants_names = !reader->shared->writes_map,
                             .wants_lines = walk->wants_lines,
                             .cpu = walk->input->cpu,
                             .stack = walk_input_stack(walk->input),
                             .registers = registers,
                             .depth = walk->depth++,
                             .is_caller = is_caller,
                             .address = location->address,
                             .is_anonymous = location_is_in(location, OBJECT_JIT),
                             .calls = &walk->calls};
    if (location->object == reader->shared->object)
        elf_file_address_of(vm->file, location->offset, &frame.elf_address);
    reader->memory.has_failed = reader->memory.is_one_off = false;
    size_t calls_start = walk->calls.count;
    bool is_own = vm->build->kind->read_frame(vm, &frame);
    if (reader->memory.is_forbidden)
        vm->unreadable = "runs in a process whose memory this user may not read (sudo would)";
    if (!is_own || vm->unreadable) {
        walk->calls.count = calls_start;
        return NULL;
    }
    vm_reader_note_code(reader, walk->process);
    array_push(&walk->claims, (struct claim){frame.address, registers->values[frame.cpu->sp],
                                             walk->calls.count, frame.keeps_native});
    struct unwind_rule *rule = &walk->rules[frame.depth % COUNT_OF(walk->rules)];
    *rule = frame.rule;
    return rule;
}

bool vm_walk_has_names(const struct vm_walk *walk)
{
    return !walk->reader->shared->writes_map && !walk->reader->vm->unreadable;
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
        interpreted_places_object(walk->places, walk->reader->vm->build->kind->object);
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
