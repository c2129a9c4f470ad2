#include "resolve/interpreter_jit.h"

#include "runtime/interpreter.h"

/* From the arguments that a library has put in its frame, down to the end of that frame. */
enum {
    MOST_WORDS_TO_RETURN_ADDRESS = 32
};

const struct mapping *interpreter_jit_find(struct process *process)
{
    const struct mapping *mapping =
        process->interpreter_address
            ? address_space_find(&process->space, process->interpreter_address)
            : NULL;
    const struct interpreter *interpreter = mapping ? interpreter_of(mapping->object) : NULL;
    return interpreter && interpreter->language->has_jit ? mapping : NULL;
}

static bool returns_to_library(struct rules *rules, struct process *process, const struct cpu *cpu,
                               const struct language *language, uint64_t address)
{
    const struct mapping *mapping = address_space_find(&process->space, address);
    struct object *object = mapping ? mapping->object : NULL;
    if (!object || object->kind != OBJECT_FILE || object->state != OBJECT_OPEN)
        return false;
    uint64_t offset = address - mapping->start + mapping->file_offset;
    return rules_may_follow_call(rules, cpu, object, offset) &&
           language->calls_jit_code(rules_function_name(rules, object, offset));
}

static bool make_library_rule(struct rules *rules, struct process *process,
                              const struct walk_input *input, const struct language *language,
                              struct unwind_rule *rule)
{
    const struct cpu *cpu = input->cpu;
    struct stack_copy stack = walk_input_stack(input);
    int32_t word = (int32_t)cpu->word_size;
    if (!language->calls_jit_code || !registers_has(&input->registers, cpu->fp))
        return false;
    for (int32_t below = word; below <= MOST_WORDS_TO_RETURN_ADDRESS * word; below += word) {
        uint64_t address;
        if (!stack_copy_load(&stack, input->registers.values[cpu->fp] - (uint64_t)below, &address))
            break;
        if (returns_to_library(rules, process, cpu, language, address)) {
            *rule = (struct unwind_rule){.kind = RULE_PLACES,
                                         .cfa = {word - below, PLACE_FP},
                                         .return_address = {-word, PLACE_CFA},
                                         .fp.base = PLACE_LOST};
            return true;
        }
    }
    return false;
}

static bool make_loop_rule(struct rules *rules, const struct cpu *cpu, struct object *object,
                           struct unwind_rule *rule)
{
    uint64_t address = interpreter_of(object)->jit_frame_address, offset;
    if (!address || !elf_file_offset_of(object->files[FOR_UNWINDING], address, &offset))
        return false;
    const struct unwind_rule *loop = rules_find(rules, cpu, object, offset, true);
    *rule = (struct unwind_rule){.kind = RULE_PLACES,
                                 .needs_proof = true,
                                 .cfa = loop->cfa,
                                 .return_address = loop->return_address,
                                 .fp = loop->fp};
    return loop->kind == RULE_PLACES && !loop->cfa_is_loaded;
}

static bool returns_to_interpreter(struct rules *rules, struct process *process,
                                   const struct cpu *cpu, uint64_t address)
{
    const struct mapping *mapping = address_space_find(&process->space, address);
    return mapping && interpreter_of(mapping->object) &&
           rules_may_follow_call(rules, cpu, mapping->object,
                                 address - mapping->start + mapping->file_offset);
}

static bool returns_to_jit_code(struct process *process, struct stack_copy *stack, uint64_t slot)
{
    uint64_t address;
    const struct mapping *mapping = stack_copy_load(stack, slot, &address)
                                        ? address_space_find(&process->space, address)
                                        : NULL;
    return mapping && (!mapping->object || mapping->object->kind == OBJECT_JIT);
}

/*
 * Such code pushes only registers, so the first return address in its frame is its own. The frame
 * pointer is its caller's, unless this is of a second JIT, which makes records.
 */
static bool make_called_rule(struct rules *rules, struct process *process,
                             const struct walk_input *input, const struct registers *registers,
                             struct unwind_rule *rule)
{
    const struct cpu *cpu = input->cpu;
    struct stack_copy stack = walk_input_stack(input);
    int32_t word = (int32_t)cpu->word_size;
    uint64_t sp = registers->values[cpu->sp], address;
    uint64_t record_slot =
        registers_has(registers, cpu->fp) ? registers->values[cpu->fp] + cpu->word_size : 0;
    if (record_slot > sp && returns_to_jit_code(process, &stack, record_slot))
        return false;
    for (int32_t above = 0; above < MOST_WORDS_TO_RETURN_ADDRESS * word; above += word) {
        uint64_t slot = sp + (uint64_t)above;
        if (slot == record_slot || !stack_copy_load(&stack, slot, &address))
            break;
        if (returns_to_interpreter(rules, process, cpu, address)) {
            *rule = (struct unwind_rule){.kind = RULE_PLACES,
                                         .cfa = {above + word, PLACE_SP},
                                         .return_address = {-word, PLACE_CFA}};
            return true;
        }
    }
    return false;
}

bool interpreter_jit_make_rule(struct rules *rules, struct process *process,
                               const struct walk_input *input, const struct registers *registers,
                               bool is_caller, struct unwind_rule *rule)
{
    const struct mapping *mapping = interpreter_jit_find(process);
    /* On aarch64 all kinds leave the frame pointer at a frame record. */
    if (!mapping || input->cpu != &cpu_x86_64)
        return false;
    struct object *object = mapping->object;
    const struct language *language = interpreter_of(object)->language;
    if (language->jit_is_called)
        return make_called_rule(rules, process, input, registers, rule);
    return (!is_caller && make_library_rule(rules, process, input, language, rule)) ||
           make_loop_rule(rules, input->cpu, object, rule);
}
