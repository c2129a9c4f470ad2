#include "resolve/walker.h"

#include "base/cursor.h"
#include "base/version.h"
#include "process/cache_term.h"
#include "resolve/rule_finder.h"

#include <sys/param.h>

/* Further from its start than this, an address is not worth looking up as part of a function. */
#define LARGEST_FUNCTION (64 * KIB)

/* kernel.perf_event_max_stack, unless it was changed. */
enum {
    USUAL_KERNEL_DEPTH_LIMIT = 127
};

struct walker {
    struct rule_finder finder;
    const struct cpu *cpus[2]; /* by whether the task is 32-bit; NULL if unsupported */
    bool judge_chains;
    walk_frames frames;
    struct interpreted_places *places; /* the original's, as are the rules */
    struct vm_options vm_options;
    struct vm_walk *vm_walk; /* NULL unless VMs are read */
    uint64_t
        stream_ns; /* of the record whose turn it is; a thread that is read now is ahead of it */
    struct buffer whole_stack;
    struct cache_term term_of_stack;
};

struct walker *walker_create(struct tasks *tasks, const struct search *search, const char *arch,
                             bool judge_chains)
{
    struct walker *walker = memory_new(struct walker);
    rule_finder_init(&walker->finder, tasks, rules_create(search), &walker->frames);
    walker->cpus[false] = cpu_find(arch ? arch : HOST_ARCH, false);
    walker->cpus[true] = cpu_find(arch ? arch : HOST_ARCH, true);
    walker->judge_chains = judge_chains;
    walker->places = memory_new(struct interpreted_places);
    return walker;
}

void walker_read_vms(struct walker *walker, const struct vm_options *options)
{
    walker->vm_options = *options;
    walker->vm_walk = vm_walk_create(walker->places, options->wants_lines);
}

struct walker *walker_create_worker(struct walker *original)
{
    struct walker *walker = memory_new(struct walker);
    rule_finder_init(&walker->finder, original->finder.tasks, original->finder.rules,
                     &walker->frames);
    walker->finder.is_for_worker = true;
    memcpy(walker->cpus, original->cpus, sizeof walker->cpus);
    walker->judge_chains = original->judge_chains;
    walker->places = original->places;
    if (original->vm_walk)
        walker_read_vms(walker, &original->vm_options);
    return walker;
}

void walker_destroy(struct walker *walker)
{
    if (!walker)
        return;
    if (!walker->finder.is_for_worker) {
        interpreted_places_deinit(walker->places);
        free(walker->places);
        rules_destroy(walker->finder.rules);
    }
    vm_walk_destroy(walker->vm_walk);
    buffer_deinit(&walker->whole_stack);
    array_deinit(&walker->frames);
    free(walker);
}

static void add_location(struct walker *walker, uint64_t context, uint64_t address, bool is_leaf,
                         bool is_return)
{
    struct location location = {.offset = address - is_return,
                                .address = address,
                                .is_return = is_return,
                                .is_leaf = is_leaf,
                                .in_kernel = context != PERF_CONTEXT_USER};
    if (context == PERF_CONTEXT_USER)
        location.object = rule_finder_locate(&walker->finder, location.offset, &location.offset);
    else if (context == PERF_CONTEXT_KERNEL)
        location.object = objects_kernel_at(walker->finder.tasks->objects, location.offset);
    array_push(&walker->finder.chain->locations, location);
}

/* Adds what comes before the user part, and returns that part without its first marker. */
static struct str add_kernel_part(struct walker *walker, struct str chain)
{
    uint64_t context = PERF_CONTEXT_USER;
    bool is_leaf = true;
    for (struct cursor cursor = cursor_over(chain); cursor.rest.len;) {
        struct str from_here = cursor.rest;
        uint64_t entry = cursor_u64(&cursor);
        if (entry == PERF_CONTEXT_USER)
            return cursor.rest;
        if (entry == CONTEXT_USER_DEFERRED)
            break;
        if (entry >= PERF_CONTEXT_MAX)
            context = entry;
        else if (context == PERF_CONTEXT_USER)
            return from_here;
        else
            add_location(walker, context, entry, is_leaf, !is_leaf);
        is_leaf = entry >= PERF_CONTEXT_MAX;
    }
    return STR("");
}

/*
 * A function that has not saved the link register has no frame record, so chains skip its caller.
 */
static void add_caller_from_link(struct walker *walker, const struct record *record, uint64_t leaf)
{
    const struct cpu *cpu = walker->finder.cpu;
    if (!cpu || !cpu->perf_link_mask || !record->sample.registers.len)
        return;
    struct walk_code *code = &walker->finder.code;
    struct registers registers;
    registers_from_perf(&registers, cpu, record->event->attr.sample_regs_user,
                        record->sample.registers);
    const struct unwind_rule *rule = code->find_rule(code, leaf, false);
    if (!registers_has(&registers, cpu->return_column) || !rule ||
        !unwind_rule_returns_by_link(rule))
        return;
    uint64_t caller = registers.values[cpu->return_column] & cpu->address_mask;
    if (code->may_follow_call(code, caller))
        add_location(walker, PERF_CONTEXT_USER, caller, false, true);
}

static void add_recorded_user_part(struct walker *walker, const struct record *record,
                                   struct str chain)
{
    bool is_leaf = true;
    for (struct cursor cursor = cursor_over(chain); cursor.rest.len;) {
        uint64_t entry = cursor_u64(&cursor);
        if (entry == ADDRESS_TRUNCATED)
            walker->finder.chain->end = WALK_LOST_TRACK;
        else if (entry < PERF_CONTEXT_MAX)
            add_location(walker, PERF_CONTEXT_USER, entry, is_leaf, !is_leaf && entry);
        if (cursor.rest.len == chain.len - sizeof entry)
            add_caller_from_link(walker, record, entry);
        is_leaf = entry >= PERF_CONTEXT_MAX;
    }
}

/* The hardware keeps the calls that have not returned, so the leaf is the latest call's target. */
static void add_branch_stack(struct walker *walker, struct str branches)
{
    struct perf_branch_entry entry;
    for (struct cursor cursor = cursor_over(branches); cursor.rest.len;) {
        bool is_first = cursor.rest.len == branches.len;
        cursor_copy(&cursor, &entry, sizeof entry);
        if (is_first)
            add_location(walker, PERF_CONTEXT_USER, entry.to, true, false);
        add_location(walker, PERF_CONTEXT_USER, entry.from, true, false);
    }
}

static void judge_recorded_chain(struct walker *walker, const struct record *record)
{
    struct chain *chain = walker->finder.chain;
    if (!chain->locations.count || array_last(&chain->locations).in_kernel ||
        chain->end != WALK_ROOT)
        return;
    const struct location *last = &array_last(&chain->locations);
    size_t limit = record->event->attr.sample_max_stack;
    if (!walker->judge_chains) {
        /* A chain as long as sample_max_stack was probably cut by the kernel. prec marks its own
         * cuts. */
        if (chain->locations.count == (limit ? limit : USUAL_KERNEL_DEPTH_LIMIT))
            chain->end = WALK_LOST_TRACK;
    } else if (!walker->finder.cpu || !last->object ||
               !rules_is_thread_start(walker->finder.rules, walker->finder.cpu, last->object,
                                      last->offset)) {
        chain->end = WALK_NO_RULE;
    }
}

/* After a walk: whether the leaf's CFI says where its return address is, and none was there. */
static bool lacks_its_caller(struct walker *walker, enum walk_end end)
{
    if (walker->frames.count != 1 || (end != WALK_ROOT && end != WALK_LOST_TRACK))
        return false;
    struct walk_code *code = &walker->finder.code;
    uint64_t leaf = walker->frames.items[0].address;
    const struct unwind_rule *rule = code->find_rule(code, leaf, false);
    return rule && rule->cfi && !code->is_thread_start(code, leaf);
}

/* Sets `has_vm_names` if the frames are to be named by a virtual machine. */
static enum walk_end unwind(struct walker *walker, const struct walk_subject *subject,
                            const struct walk_input *input, bool *has_vm_names)
{
    /* The kernel's chain has only addresses, and a VM needs to see each frame. */
    struct walk_input copy_alone = *input;
    copy_alone.kernel_chain.len = 0;
    enum walk_end end = WALK_NO_RULE;
    walker->finder.input = input;
    if (subject->vm_reader) {
        vm_walk_begin(walker->vm_walk, subject, input);
        walker->finder.vm_walk = walker->vm_walk;
        end = unwind_walk(&copy_alone, &walker->finder.code, &walker->frames);
        walker->finder.vm_walk = NULL;
        *has_vm_names = walker->frames.count && vm_walk_has_names(walker->vm_walk);
    }
    if (end != WALK_ROOT && !*has_vm_names)
        end = unwind_walk(input, &walker->finder.code, &walker->frames);
    walker->finder.input = NULL;
    return end;
}

static void add_unwound_user_part(struct walker *walker, const struct walk_subject *subject,
                                  struct str kernel_chain)
{
    const struct record *record = subject->sample;
    const struct record_sample *sample = &record->sample;
    const struct perf_event_attr *attr = &record->event->attr;
    struct chain *chain = walker->finder.chain;
    struct process *process = subject->process;
    if (!walker->finder.cpu) {
        if (record_cpu_mode(record) == PERF_RECORD_MISC_USER)
            add_location(walker, PERF_CONTEXT_USER, sample->ip, true, false);
        chain->end = WALK_NO_RULE;
        return;
    }
    struct walk_input input = {.cpu = walker->finder.cpu,
                               .stack = record_whole_stack(record, &walker->whole_stack),
                               .kernel_chain = kernel_chain};
    registers_from_perf(&input.registers, walker->finder.cpu, attr->sample_regs_user,
                        sample->registers);
    if (sample->only_registers) {
        struct registers known;
        registers_from_perf(&known, walker->finder.cpu, sample->only_registers, sample->registers);
        input.registers.known &= known.known;
    }
    /*
     * Late in execve the registers are still those of the image that is gone. If both were linked
     * at one address, only the lack of a stack shows it. If addresses are not randomised there may
     * be a stack too, the new one, but no caller is on it.
     */
    bool may_be_stale = process->in_exec && record_cpu_mode(record) == PERF_RECORD_MISC_KERNEL;
    if (may_be_stale &&
        (!sample->stack.len ||
         !address_space_find(&process->space, input.registers.values[walker->finder.cpu->pc])))
        return;
    bool has_vm_names = false;
    enum walk_end end = unwind(walker, subject, &input, &has_vm_names);
    if (may_be_stale && lacks_its_caller(walker, end))
        return;
    process->in_exec = false;

    chain->end = end;
    /* A short copy stopped at a page that was not there, so a larger one would not help. */
    if (chain->end == WALK_COPY_RAN_OUT && sample->held == HELD_NEVER &&
        sample->stack.len < attr->sample_stack_user / 2)
        chain->end = WALK_LOST_TRACK;
    chain->has_outgrown_copy = chain->end == WALK_COPY_RAN_OUT;
    array_each (frame, &walker->frames) {
        uint64_t depth = frame->sp - walker->frames.items[0].sp;
        if (depth <= input.stack.len)
            chain->stack_used = MAX(chain->stack_used, depth);
        add_location(walker, PERF_CONTEXT_USER, frame->address, frame->interrupted, false);
    }
    if (has_vm_names && vm_walk_name(walker->vm_walk, &walker->frames, chain))
        walker->frames.count = 0;
}

static uint64_t context_of_mode(unsigned mode)
{
    if (mode == PERF_RECORD_MISC_KERNEL)
        return PERF_CONTEXT_KERNEL;
    return mode == PERF_RECORD_MISC_USER ? PERF_CONTEXT_USER : PERF_CONTEXT_GUEST;
}

static bool has_stack_copy(const struct record *record)
{
    return record->sample.registers.len && record->event->attr.sample_type & PERF_SAMPLE_STACK_USER;
}

static void walk(struct walker *walker, const struct walk_subject *subject, struct chain *chain)
{
    const struct record *record = subject->sample;
    const struct record_sample *sample = &record->sample;
    const struct perf_event_attr *attr = &record->event->attr;
    walker->finder.process = subject->process;
    walker->finder.chain = chain;
    walker->finder.cpu = walker->cpus[sample->register_abi == PERF_SAMPLE_REGS_ABI_32];
    walker->frames.count = 0;
    cache_term_shrink(&walker->term_of_stack, &walker->whole_stack, record->time_ns);
    chain_clear(chain);
    chain->held = sample->held;
    chain->has_callers = attr->sample_type & PERF_SAMPLE_CALLCHAIN;
    chain->is_unsampled = sample->ip == ADDRESS_UNSAMPLED;
    if (chain->is_unsampled)
        return;
    if (!chain->has_callers) {
        if (attr->sample_type & PERF_SAMPLE_IP)
            add_location(walker, context_of_mode(record_cpu_mode(record)), sample->ip, true, false);
        return;
    }

    struct str user_part = add_kernel_part(walker, sample->chain);
    if (sample->deferred_chain.len)
        user_part = sample->deferred_chain;
    if (has_stack_copy(record)) {
        add_unwound_user_part(walker, subject, user_part);
        return;
    }
    if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK && sample->branches.len)
        add_branch_stack(walker, sample->branches);
    else
        add_recorded_user_part(walker, record, user_part);
    judge_recorded_chain(walker, record);
}

struct walk_subject walker_prepare(struct walker *walker, const struct record *record,
                                   struct process *process)
{
    bool may_read_vm = walker->vm_walk && has_stack_copy(record);
    return (struct walk_subject){
        record, process,
        may_read_vm ? vm_readers_choose(&walker->vm_options, process, record) : NULL,
        walker->stream_ns};
}

void walker_walk(struct walker *walker, const struct record *record, struct process *process,
                 struct chain *chain)
{
    struct walk_subject subject = walker_prepare(walker, record, process);
    walk(walker, &subject, chain);
}

void walker_locate_branch(struct walker *walker, const struct record *record,
                          struct process *process, struct chain *chain)
{
    walker_walk(walker, record, process, chain);
    add_location(walker, PERF_CONTEXT_USER, record->sample.traced.target, true, false);
}

bool walker_rest(struct walker *walker, uint64_t time_ns)
{
    walker->stream_ns = MAX(walker->stream_ns, time_ns);
    rules_settle(walker->finder.rules, time_ns);
    return interpreted_places_renew(walker->places);
}

bool walker_must_wait(const struct record *record, const struct process *process)
{
    return process->in_exec && has_stack_copy(record);
}

enum walk_obstacle walker_walk_ahead(struct walker *worker, const struct walk_subject *subject,
                                     struct chain *chain)
{
    worker->finder.obstacle = OBSTACLE_NONE;
    walk(worker, subject, chain);
    return worker->finder.obstacle;
}

const walk_frames *walker_frames(const struct walker *walker)
{
    return &walker->frames;
}

struct interpreted_places *walker_places(struct walker *walker)
{
    return walker->places;
}

const char *walker_function_name(struct walker *walker, const struct location *location)
{
    return rules_function_name(walker->finder.rules, location->object, location->offset);
}

uint64_t walker_find_function(struct walker *walker, struct process *process, uint64_t address)
{
    const struct mapping *mapping = address_space_find(&process->space, address);
    struct object *object = mapping ? tasks_object(walker->finder.tasks, process, mapping) : NULL;
    if (!object || object->kind != OBJECT_FILE || object->state != OBJECT_OPEN)
        return 0;
    uint64_t offset = address - mapping->start + mapping->file_offset, entry;
    return rules_find_entry(walker->finder.rules, object, offset, &entry)
               ? address - (offset - entry)
               : 0;
}

bool walker_is_in_function(struct walker *walker, const struct location *location,
                           uint64_t function)
{
    uint64_t distance = location->address - location->is_return - function, entry;
    return distance < LARGEST_FUNCTION && location_is_in(location, OBJECT_FILE) &&
           location->object->state == OBJECT_OPEN &&
           rules_find_entry(walker->finder.rules, location->object, location->offset, &entry) &&
           location->offset - entry == distance;
}
