#include "unwind/walk.h"

#include "base/cursor.h"
#include "unwind/general.h"

/* With room for the largest register files. */
#define LARGEST_SIGNAL_FRAME (32 * KIB)

struct walk {
    const struct cpu *cpu;
    struct walk_code *code;
    struct stack_copy stack;
    struct registers registers;
    bool general;     /* following every register */
    bool sp_is_bound; /* after a frame record on aarch64, sp is only known to be at least this */
    bool left_stack;  /* a signal frame has led to a stack that was not copied */
};

static inline bool address_of(const struct walk *walk, struct place place, uint64_t cfa,
                              uint64_t *address)
{
    unsigned number = place.base == PLACE_SP ? walk->cpu->sp : walk->cpu->fp;
    *address = (place.base == PLACE_CFA ? cfa : walk->registers.values[number]) +
               (uint64_t)(int64_t)place.offset;
    return place.base == PLACE_CFA || registers_has(&walk->registers, number);
}

static inline bool restore(struct walk *walk, struct place place, uint64_t cfa, unsigned number,
                           uint64_t *value)
{
    uint64_t address;
    if (place.base != PLACE_UNCHANGED) {
        if (place.base == PLACE_LOST || !address_of(walk, place, cfa, &address))
            return false;
        /* Compilers do not update the row when an epilogue pops a register. */
        if (address >= walk->stack.address)
            return stack_copy_load(&walk->stack, address, value);
    }
    *value = walk->registers.values[number];
    return number != walk->cpu->pc && registers_has(&walk->registers, number);
}

static bool find_cfa(struct walk *walk, const struct unwind_rule *rule, uint64_t *cfa)
{
    if (walk->sp_is_bound && rule->cfa.base == PLACE_SP) {
        /* The frame pointer is at the saved one, and the rule says how far that is from the CFA. */
        return rule->fp.base == PLACE_CFA &&
               address_of(walk, (struct place){-rule->fp.offset, PLACE_FP}, 0, cfa);
    }
    return address_of(walk, rule->cfa, 0, cfa) &&
           (!rule->cfa_is_loaded || stack_copy_load(&walk->stack, *cfa, cfa));
}

static bool step_by_places(struct walk *walk, const struct unwind_rule *rule)
{
    const struct cpu *cpu = walk->cpu;
    uint64_t cfa, pc, fp, link;
    if (!find_cfa(walk, rule, &cfa) ||
        !restore(walk, rule->return_address, cfa, cpu->return_column, &pc))
        return false;
    bool has_fp = restore(walk, rule->fp, cfa, cpu->fp, &fp);
    bool has_link = rule->link.base && restore(walk, rule->link, cfa, cpu->return_column, &link);

    walk->registers.known = 0;
    registers_set(&walk->registers, cpu->pc, pc);
    registers_set(&walk->registers, cpu->sp, cfa);
    if (has_fp)
        registers_set(&walk->registers, cpu->fp, fp);
    if (has_link)
        registers_set(&walk->registers, cpu->return_column, link);
    walk->sp_is_bound = false;
    return true;
}

static bool step_by_frame_pointer(struct walk *walk)
{
    const struct cpu *cpu = walk->cpu;
    int32_t word = (int32_t)cpu->word_size;
    const struct unwind_rule frame_record = {.cfa = {2 * word, PLACE_FP},
                                             .return_address = {-word, PLACE_CFA},
                                             .fp = {-2 * word, PLACE_CFA}};
    uint64_t fp = walk->registers.values[cpu->fp];
    uint64_t sp = walk->registers.values[cpu->sp];
    /* Otherwise the register holds something else, and no larger copy would help. */
    bool on_stack = registers_has(&walk->registers, cpu->fp) && fp >= sp && fp - sp < 8 * MIB &&
                    fp % cpu->word_size == 0;
    if (!on_stack || !step_by_places(walk, &frame_record))
        return false;
    walk->sp_is_bound = cpu->return_column != cpu->pc;
    return true;
}

static bool step_over_trampoline(struct walk *walk)
{
    const struct cpu *cpu = walk->cpu;
    int32_t word = (int32_t)cpu->word_size;
    const struct unwind_rule bare = {.cfa = {2 * word, PLACE_SP},
                                     .return_address = {-word, PLACE_CFA}};
    bool is_record = registers_has(&walk->registers, cpu->fp) &&
                     walk->registers.values[cpu->fp] == walk->registers.values[cpu->sp];
    return is_record ? step_by_frame_pointer(walk) : step_by_places(walk, &bare);
}

static bool step(struct walk *walk, struct unwind_rule *rule)
{
    if (rule->kind == RULE_TRAMPOLINE)
        return step_over_trampoline(walk);
    if (rule->kind == RULE_FRAME_POINTER)
        return step_by_frame_pointer(walk);
    if (walk->general && !walk->sp_is_bound && unwind_rule_row(rule))
        return unwind_general_step(walk->cpu, rule->row, &walk->stack, &walk->registers);
    return rule->kind == RULE_PLACES && step_by_places(walk, rule);
}

static bool keeps_frame_record(const struct cpu *cpu, const struct unwind_rule *rule)
{
    int32_t word = (int32_t)cpu->word_size;
    if (rule->kind != RULE_PLACES)
        return rule->kind == RULE_FRAME_POINTER;
    bool fp_is_set = cpu->return_column != cpu->pc ||
                     (rule->cfa.base == PLACE_FP && rule->cfa.offset == -rule->fp.offset);
    return fp_is_set && !rule->cfa_is_loaded && rule->fp.base == PLACE_CFA &&
           rule->return_address.base == PLACE_CFA &&
           rule->return_address.offset == rule->fp.offset + word;
}

/*
 * The index in the kernel's chain of the return address in the frame record at `record`, or 0. The
 * kernel began at the sampled frame pointer, so retracing its links shows whether it came this way.
 */
static size_t find_in_kernel_chain(const struct walk_input *input, struct stack_copy stack,
                                   uint64_t record)
{
    size_t count = input->kernel_chain.len / sizeof(uint64_t);
    uint64_t link = input->registers.values[input->cpu->fp];
    for (size_t index = 1; index < count; index++) {
        uint64_t return_address;
        if (link == record)
            return index;
        if (!stack_copy_load(&stack, link + stack.word_size, &return_address) ||
            return_address != bytes_u64_at(input->kernel_chain, index) ||
            !stack_copy_load(&stack, link, &link))
            break;
    }
    return 0;
}

/*
 * Outside the copy, the kernel's chain is right for as long as each function keeps a frame record.
 * True if it reaches the root.
 */
static bool continue_with_kernel_chain(struct walk *walk, const struct walk_input *input,
                                       const struct unwind_rule *rule, walk_frames *frames)
{
    const struct cpu *cpu = walk->cpu;
    if (!registers_has(&walk->registers, cpu->fp) || !registers_has(&input->registers, cpu->fp))
        return false;
    size_t index = find_in_kernel_chain(input, walk->stack, walk->registers.values[cpu->fp]);
    size_t count = input->kernel_chain.len / sizeof(uint64_t);
    for (; index && index < count && keeps_frame_record(cpu, rule); index++) {
        uint64_t return_address = bytes_u64_at(input->kernel_chain, index) & cpu->address_mask;
        if (rule->needs_proof && !walk->code->may_follow_call(walk->code, return_address))
            break;
        rule = walk->code->find_rule(walk->code, return_address - 1, true);
        if (!rule)
            break;
        array_push(frames, (struct walk_frame){return_address - 1, false});
        if (rule->kind == RULE_ROOT)
            return true;
    }
    return false;
}

/* The rule of the frame just stepped to, or NULL if it cannot be the caller. */
static struct unwind_rule *check_caller(struct walk *walk, const struct unwind_rule *callee,
                                        uint64_t callee_sp, bool callee_was_interrupted,
                                        struct walk_frame *frame)
{
    uint64_t pc = walk->registers.values[walk->cpu->pc] & walk->cpu->address_mask;
    uint64_t sp = walk->registers.values[walk->cpu->sp];
    /* Only a leaf can have no frame, and only a signal can change stacks. */
    if (!callee->is_signal_frame &&
        (sp < callee_sp || (sp == callee_sp && !callee_was_interrupted)))
        return NULL;

    *frame = (struct walk_frame){pc - !callee->is_signal_frame, callee->is_signal_frame, sp};
    struct unwind_rule *rule =
        walk->code->find_rule(walk->code, frame->address, !frame->interrupted);
    if (rule && (rule->is_signal_frame || (rule->is_entry && !callee->needs_proof))) {
        /* No call put this address on the stack. */
        *frame = (struct walk_frame){pc, true, sp};
        return rule;
    }
    return rule && (!callee->needs_proof || walk->code->may_follow_call(walk->code, pc)) ? rule
                                                                                         : NULL;
}

static bool is_root(const struct walk *walk, const struct unwind_rule *rule)
{
    unsigned fp = walk->cpu->fp;
    return rule->kind == RULE_ROOT ||
           (rule->null_fp_is_root && registers_has(&walk->registers, fp) &&
            walk->registers.values[fp] == 0);
}

/* A link register that could not be sampled reads as 0 too. */
static bool stepped_past_root(const struct walk *walk, const struct unwind_rule *rule)
{
    return walk->registers.values[walk->cpu->pc] == 0 && !rule->needs_proof &&
           rule->return_address.base != PLACE_UNCHANGED;
}

static bool lacks_frame_pointer(const struct walk *walk, const struct unwind_rule *rule)
{
    return !registers_has(&walk->registers, walk->cpu->fp) &&
           (rule->kind == RULE_FRAME_POINTER ||
            (rule->kind == RULE_PLACES && rule->cfa.base == PLACE_FP));
}

static enum walk_end why_lost(const struct unwind_rule *rule)
{
    return rule->needs_proof ? WALK_NO_RULE : WALK_LOST_TRACK;
}

static enum walk_end why_stuck(const struct walk *walk, const struct unwind_rule *rule)
{
    if (walk->left_stack)
        return WALK_OTHER_STACK;
    return walk->stack.ran_out ? WALK_COPY_RAN_OUT : why_lost(rule);
}

/* WALK_ENDS if the walk must be made again, following every register. */
static enum walk_end walk_once(const struct walk_input *input, struct walk_code *code, bool general,
                               walk_frames *frames)
{
    const struct cpu *cpu = input->cpu;
    struct walk walk = {cpu,
                        code,
                        {input->registers.values[cpu->sp], input->stack, cpu->word_size},
                        input->registers,
                        general};
    struct walk_frame frame = {input->registers.values[cpu->pc], true,
                               input->registers.values[cpu->sp]};
    struct unwind_rule *rule = code->find_rule(code, frame.address, false);
    /* Signal frames could form a loop, but each real frame takes a word of the stack. */
    size_t most_frames = input->stack.len / cpu->word_size + 2;
    for (frames->count = 0; frames->count < most_frames;) {
        array_push(frames, frame);
        if (!rule || rule->kind == RULE_UNKNOWN)
            return WALK_NO_RULE;
        if (is_root(&walk, rule))
            return WALK_ROOT;
        if (rule->kind == RULE_GENERAL && !general)
            return WALK_ENDS;
        if (lacks_frame_pointer(&walk, rule))
            rule = code->find_rule_without_fp(code, frame.address, !frame.interrupted);
        if (!rule)
            return WALK_NO_REGISTER;

        uint64_t sp = walk.registers.values[cpu->sp];
        walk.stack.ran_out = false;
        if (!step(&walk, rule))
            return continue_with_kernel_chain(&walk, input, rule, frames) ? WALK_ROOT
                                                                          : why_stuck(&walk, rule);
        if (stepped_past_root(&walk, rule))
            return WALK_ROOT;
        if (rule->is_signal_frame)
            walk.left_stack |= walk.registers.values[cpu->sp] - sp > LARGEST_SIGNAL_FRAME;
        struct unwind_rule *caller = check_caller(&walk, rule, sp, frame.interrupted, &frame);
        if (!caller)
            return why_lost(rule);
        rule = caller;
    }
    return WALK_LOST_TRACK;
}

enum walk_end unwind_walk(const struct walk_input *input, struct walk_code *code,
                          walk_frames *frames)
{
    frames->count = 0;
    if (!registers_has(&input->registers, input->cpu->pc) ||
        !registers_has(&input->registers, input->cpu->sp))
        return WALK_NO_RULE;
    enum walk_end end = walk_once(input, code, false, frames);
    if (end == WALK_ENDS)
        end = walk_once(input, code, true, frames);
    return end == WALK_ROOT || code->is_thread_start(code, array_last(frames).address) ? WALK_ROOT
                                                                                       : end;
}
