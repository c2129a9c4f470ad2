#include "unwind/walk.h"

#include "base/memory.h"
#include "unwind/general.h"
#include "unwind/kernel_chain.h"
#include "unwind/sve.h"

/* With room for the largest register files. */
#define LARGEST_SIGNAL_FRAME (32 * KIB)
/* Of those that keep their base in the red zone, with room to align them. */
#define LARGEST_SLIDING_FRAME (4 * KIB)

struct walk {
    const struct cpu *cpu;
    struct walk_code *code;
    struct stack_copy stack;
    struct registers registers;
    bool general;            /* following every register */
    struct sve_callers *sve; /* if so */
    bool sp_is_bound; /* after a frame record on aarch64, sp is only known to be at least this */
    bool needs_proof; /* of the last step */
    enum walk_end left_stack; /* how it came to a stack other than the copy's, or WALK_ROOT */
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
    if (place.base == PLACE_REGISTER) {
        number = (unsigned)place.offset;
    } else if (place.base != PLACE_UNCHANGED) {
        if (place.base == PLACE_LOST || !address_of(walk, place, cfa, &address))
            return false;
        if (stack_copy_load(&walk->stack, address, value))
            return true;
        /* Compilers do not update the row when an epilogue pops a register. */
        if (place.base == PLACE_SP || address >= walk->registers.values[walk->cpu->sp])
            return false;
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

    walk->registers.known &= cpu->constant;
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

/*
 * OpenSSL's SHA-2 slides its stack pointer down through a frame, and carries the frame's base along
 * just below it. The word that it first took that from is still in the frame: the lowest one that
 * leads to a return address above itself.
 */
static bool step_without_red_zone(struct walk *walk, struct general_step *step,
                                  struct registers *caller)
{
    const struct cpu *cpu = walk->cpu;
    uint64_t sp = walk->stack.address;
    uint64_t word;
    step->red_zone_word = &word;
    bool found = false;
    for (uint64_t slot = sp;
         !found && slot - sp < LARGEST_SLIDING_FRAME && stack_copy_load(&walk->stack, slot, &word);
         slot += cpu->word_size)
        found =
            word > slot && word - sp < LARGEST_SLIDING_FRAME &&
            unwind_general_step(step, &walk->registers, caller) &&
            walk->code->may_follow_call(walk->code, caller->values[cpu->pc] & cpu->address_mask);
    step->red_zone_word = NULL;
    return found;
}

static bool step_by_row(struct walk *walk, Dwarf_Frame *row, bool was_interrupted)
{
    struct general_step step = {walk->cpu, row, &walk->stack};
    struct registers caller;
    bool stepped = unwind_general_step(&step, &walk->registers, &caller) ||
                   (step.used_red_zone && step_without_red_zone(walk, &step, &caller)) ||
                   (step.lacked_constant && sve_step(&step, &walk->registers, walk->sve, &caller));
    walk->needs_proof = step.used_red_zone || (step.used_scratch_register && !was_interrupted);
    if (stepped)
        walk->registers = caller;
    else if (walk->needs_proof)
        walk->stack.ran_out = false;
    return stepped;
}

static bool step(struct walk *walk, struct unwind_rule *rule, bool was_interrupted)
{
    walk->stack.ran_out = false;
    walk->needs_proof = rule->needs_proof;
    if (rule->kind == RULE_TRAMPOLINE)
        return step_over_trampoline(walk);
    if (rule->kind == RULE_FRAME_POINTER)
        return step_by_frame_pointer(walk);
    if (walk->general && !walk->sp_is_bound && unwind_rule_row(rule))
        return step_by_row(walk, rule->row, was_interrupted);
    return rule->kind == RULE_PLACES && step_by_places(walk, rule);
}

/* The rule of the frame just stepped to, or NULL if it cannot be the caller. */
static struct unwind_rule *check_caller(struct walk *walk, const struct unwind_rule *callee,
                                        uint64_t callee_sp, bool callee_was_interrupted,
                                        struct walk_frame *frame)
{
    uint64_t pc = walk->registers.values[walk->cpu->pc] & walk->cpu->address_mask;
    uint64_t sp = walk->registers.values[walk->cpu->sp];
    /* Only a leaf can have no frame. */
    if (!callee->is_signal_frame && !callee->switches_stack &&
        (sp < callee_sp || (sp == callee_sp && !callee_was_interrupted)))
        return NULL;

    bool interrupted = callee->is_signal_frame || callee->was_injected;
    *frame = (struct walk_frame){pc - !interrupted, interrupted, sp};
    struct unwind_rule *rule =
        walk->code->find_rule(walk->code, frame->address, !frame->interrupted);
    if (rule && (rule->is_signal_frame || (rule->is_entry && !walk->needs_proof))) {
        /* No call put this address on the stack. */
        *frame = (struct walk_frame){pc, true, sp};
        return rule;
    }
    return rule && (!walk->needs_proof || walk->code->may_follow_call(walk->code, pc)) ? rule
                                                                                       : NULL;
}

static bool is_zero(const struct walk *walk, unsigned number)
{
    return registers_has(&walk->registers, number) && walk->registers.values[number] == 0;
}

static bool has_huge_frame(const struct walk *walk)
{
    const struct registers *registers = &walk->registers;
    return registers_has(registers, walk->cpu->fp) &&
           registers->values[walk->cpu->fp] >= registers->values[walk->cpu->sp] + HUGE_FRAME;
}

static bool is_root(const struct walk *walk, const struct unwind_rule *rule)
{
    return rule->kind == RULE_ROOT || (rule->null_fp_is_root && is_zero(walk, walk->cpu->fp)) ||
           (rule->huge_frame_is_root && has_huge_frame(walk)) ||
           (rule->follows_clone && is_zero(walk, walk->cpu->result));
}

/* A link register that could not be sampled reads as 0 too. */
static bool stepped_past_root(const struct walk *walk, const struct unwind_rule *rule)
{
    return walk->registers.values[walk->cpu->pc] == 0 && !walk->needs_proof &&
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

/* After a step that failed, or with NULL, that had no rule for lack of a frame pointer. */
static enum walk_end why_stuck(const struct walk *walk, const struct unwind_rule *rule)
{
    if (!rule)
        return WALK_NO_REGISTER;
    enum walk_end end = rule->switches_stack ? WALK_STACK_SWITCH : walk->left_stack;
    if (end != WALK_ROOT)
        return end;
    return walk->stack.ran_out ? WALK_COPY_RAN_OUT : why_lost(rule);
}

/* After a step that succeeded. */
static void note_change_of_stack(struct walk *walk, const struct unwind_rule *rule,
                                 uint64_t callee_sp)
{
    uint64_t sp = walk->registers.values[walk->cpu->sp];
    if (rule->is_signal_frame && sp - callee_sp > LARGEST_SIGNAL_FRAME)
        walk->left_stack = WALK_OTHER_STACK;
    else if (rule->switches_stack && sp - walk->stack.address > walk->stack.bytes.len)
        walk->left_stack = WALK_STACK_SWITCH;
}

static void settle_vector_length(struct walk *walk, struct unwind_rule *caller)
{
    if (walk->general && walk->sve->is_unsettled)
        walk->sp_is_bound =
            !sve_settle(walk->sve, walk->cpu, walk->stack, caller, &walk->registers);
}

/* WALK_ENDS if the walk must be made again, following every register. */
static enum walk_end walk_once(struct walk *walk, const struct walk_input *input,
                               walk_frames *frames)
{
    const struct cpu *cpu = walk->cpu;
    struct walk_code *code = walk->code;
    struct walk_frame frame = {input->registers.values[cpu->pc], true,
                               input->registers.values[cpu->sp]};
    struct unwind_rule *rule = code->find_rule(code, frame.address, false);
    /* Changes of stack could form a loop, but each real frame takes a word. */
    size_t most_frames = input->stack.len / cpu->word_size + 2;
    for (frames->count = 0; frames->count < most_frames;) {
        array_push(frames, frame);
        if (!rule || rule->kind == RULE_UNKNOWN)
            return WALK_NO_RULE;
        if (is_root(walk, rule))
            return WALK_ROOT;
        if (rule->kind == RULE_GENERAL && !walk->general)
            return WALK_ENDS;
        struct unwind_rule *usual = rule;
        if (lacks_frame_pointer(walk, rule))
            rule = code->find_rule_without_fp(code, frame.address, !frame.interrupted);
        if (!rule || !step(walk, rule, frame.interrupted))
            return kernel_chain_continue(input, code, usual, &walk->registers, frames)
                       ? WALK_ROOT
                       : why_stuck(walk, rule);
        if (stepped_past_root(walk, rule))
            return WALK_ROOT;
        note_change_of_stack(walk, rule, frame.sp);
        struct unwind_rule *caller = check_caller(walk, rule, frame.sp, frame.interrupted, &frame);
        if (!caller)
            return why_lost(rule);
        settle_vector_length(walk, caller);
        if (rule->hides_caller && rule->switches_stack)
            walk_frames_add_hidden(frames, caller, frame.address + 1);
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
    struct walk walk = {input->cpu, code, walk_input_stack(input), input->registers};
    code->registers = &walk.registers;
    enum walk_end end = walk_once(&walk, input, frames);
    struct sve_callers sve;
    if (end == WALK_ENDS) {
        sve.is_unsettled = false;
        walk =
            (struct walk){input->cpu, code, walk_input_stack(input), input->registers, true, &sve};
        end = walk_once(&walk, input, frames);
    }
    code->registers = NULL;
    return end == WALK_ROOT || code->is_thread_start(code, array_last(frames).address) ? WALK_ROOT
                                                                                       : end;
}
