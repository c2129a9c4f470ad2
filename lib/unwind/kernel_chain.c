#include "unwind/kernel_chain.h"

#include "base/cursor.h"

static bool keeps_frame_record(const struct cpu *cpu, const struct unwind_rule *rule)
{
    int32_t word = (int32_t)cpu->word_size;
    if (rule->kind != RULE_PLACES || rule->has_frame_record)
        return rule->kind == RULE_FRAME_POINTER || rule->has_frame_record;
    bool fp_is_set = cpu->return_column != cpu->pc ||
                     (rule->cfa.base == PLACE_FP && rule->cfa.offset == -rule->fp.offset);
    return fp_is_set && !rule->cfa_is_loaded && rule->fp.base == PLACE_CFA &&
           rule->return_address.base == PLACE_CFA &&
           rule->return_address.offset == rule->fp.offset + word;
}

/* Assembly may save the frame pointer in a record, and then use the register for something else. */
static bool has_reused_frame_pointer(const struct cpu *cpu, const struct unwind_rule *rule,
                                     const struct registers *registers)
{
    if (!rule->has_frame_record || rule->cfa.base != PLACE_SP)
        return false;
    int64_t record = (int64_t)rule->fp.offset + (rule->fp.base == PLACE_CFA ? rule->cfa.offset : 0);
    return registers->values[cpu->fp] != registers->values[cpu->sp] + (uint64_t)record;
}

static uint64_t return_address_at(const struct walk_input *input, size_t index)
{
    return bytes_u64_at(input->kernel_chain, index) & input->cpu->address_mask;
}

/*
 * Go puts frame records just below the stack pointer, where no copy has them: all of them on
 * aarch64, and on x86-64 one around each call of its block copies. So the kernel's links cannot be
 * retraced, but its return addresses can be compared with those of the walk.
 */
static size_t find_by_return_addresses(const struct walk_input *input, const walk_frames *frames,
                                       size_t index)
{
    for (size_t i = 1; i < frames->count; i++) {
        const struct walk_frame *frame = &frames->items[i];
        /* A function that has no frame has no record either. */
        if (frame->sp > frames->items[0].sp &&
            frame->address + !frame->interrupted != return_address_at(input, index++))
            return 0;
    }
    return index;
}

/*
 * The index in the chain of the return address in the last frame's record, or 0. The kernel began
 * at the sampled frame pointer, so retracing its links shows whether it came this way.
 */
static size_t find_in_chain(const struct walk_input *input, const struct unwind_rule *rule,
                            const struct registers *registers, const walk_frames *frames)
{
    const struct cpu *cpu = input->cpu;
    struct stack_copy stack = walk_input_stack(input);
    uint64_t link = input->registers.values[cpu->fp];
    uint64_t words_below = (stack.address - link) / cpu->word_size;
    if ((words_below == 1 || words_below == 2) && frames->count > 1)
        return find_by_return_addresses(input, frames, words_below);
    if (!registers_has(registers, cpu->fp) || has_reused_frame_pointer(cpu, rule, registers))
        return 0;
    for (size_t index = 1; index < input->kernel_chain.len / sizeof(uint64_t); index++) {
        uint64_t return_address;
        if (link == registers->values[cpu->fp])
            return index;
        if (!stack_copy_load(&stack, link + stack.word_size, &return_address) ||
            return_address != bytes_u64_at(input->kernel_chain, index) ||
            !stack_copy_load(&stack, link, &link))
            break;
    }
    return 0;
}

bool kernel_chain_continue(const struct walk_input *input, struct walk_code *code,
                           const struct unwind_rule *rule, const struct registers *registers,
                           walk_frames *frames)
{
    const struct cpu *cpu = input->cpu;
    if (!registers_has(&input->registers, cpu->fp))
        return false;
    size_t index = find_in_chain(input, rule, registers, frames);
    size_t count = input->kernel_chain.len / sizeof(uint64_t);
    for (; index && index < count; index++) {
        bool hides_caller = rule->hides_caller;
        if (!hides_caller && !keeps_frame_record(cpu, rule))
            break;
        index += rule->has_second_record;
        uint64_t return_address = return_address_at(input, index);
        if (rule->needs_proof && !code->may_follow_call(code, return_address))
            break;
        struct walk_frame frame = {return_address - !rule->was_injected, rule->was_injected};
        rule = code->find_rule(code, frame.address, !frame.interrupted);
        if (!rule)
            break;
        if (hides_caller)
            walk_frames_add_hidden(frames, rule, return_address);
        if (rule->is_entry)
            frame = (struct walk_frame){return_address, true};
        array_push(frames, frame);
        if (rule->kind == RULE_ROOT)
            return true;
    }
    return false;
}
