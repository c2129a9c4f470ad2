#include "runtime/hotspot_callers.h"

#include <sys/param.h>

#define FARTHEST_CARRIER (32 * KIB)

enum {
    MOST_PUSHED = 3 * JVM_WORD,
    LARGEST_STUB_FRAME = 2048
};

struct caller {
    uint64_t pc, sp, fp; /* the last is 0 if it is not known */
};

const struct hotspot_method *hotspot_method_of_frame(struct hotspot *jvm, uint64_t fp)
{
    uint64_t cache = hotspot_slot(jvm, fp, jvm->cpu->cache_slot);
    uint64_t sender_sp = hotspot_slot(jvm, fp, JVM_SENDER_SP_SLOT);
    if (!cache || MAX(sender_sp, fp) - MIN(sender_sp, fp) > JVM_LARGEST_EXTENSION)
        return NULL;
    const struct hotspot_method *method =
        hotspot_method_find(jvm, hotspot_slot(jvm, fp, JVM_METHOD_SLOT));
    return method && method->pool_cache == cache ? method : NULL;
}

struct unwind_rule hotspot_rule_of_record(struct place cfa)
{
    return (struct unwind_rule){.kind = RULE_PLACES,
                                .cfa = cfa,
                                .return_address = {-JVM_WORD, PLACE_CFA},
                                .fp = {-JVM_RECORD_SIZE, PLACE_CFA}};
}

struct unwind_rule hotspot_rule_of_shape(const struct hotspot *jvm, enum hotspot_shape shape,
                                         uint32_t frame_size)
{
    if (shape == SHAPE_WHOLE || shape == SHAPE_RECORD)
        return hotspot_rule_of_record(
            (struct place){shape == SHAPE_WHOLE ? (int32_t)frame_size : JVM_RECORD_SIZE, PLACE_SP});
    struct unwind_rule rule = unwind_rule_at_entry(jvm->frame->cpu);
    if (shape == SHAPE_UNSAVED)
        rule.cfa.offset = (int32_t)frame_size;
    return rule;
}

static uint64_t address_of(const struct hotspot *jvm, struct place place, uint64_t cfa)
{
    const struct cpu *cpu = jvm->frame->cpu;
    uint64_t base = place.base == PLACE_CFA
                        ? cfa
                        : hotspot_register(jvm, place.base == PLACE_SP ? cpu->sp : cpu->fp);
    return base + (uint64_t)(int64_t)place.offset;
}

/* 0 if it is not known. */
static uint64_t value_at(const struct hotspot *jvm, struct place place, uint64_t cfa,
                         unsigned number)
{
    if (place.base == PLACE_UNCHANGED || place.base == PLACE_REGISTER)
        return hotspot_register(jvm,
                                place.base == PLACE_REGISTER ? (unsigned)place.offset : number);
    return place.base == PLACE_LOST ? 0 : hotspot_stack_word(jvm, address_of(jvm, place, cfa));
}

static bool is_beyond_copy(const struct hotspot *jvm, uint64_t address)
{
    const struct stack_copy *stack = &jvm->frame->stack;
    return address >= stack->address && address - stack->address + JVM_WORD > stack->bytes.len;
}

static bool follows_call_in_library(const struct hotspot *jvm, uint64_t pc)
{
    const size_t longest_call = 8;
    struct str code = elf_file_bytes_at(jvm->vm.file, pc - jvm->vm.load_bias - longest_call);
    return code.len >= longest_call &&
           jvm->frame->cpu->ends_with_call(str_head(code, longest_call));
}

/* NULL unless generated code could return there. */
static struct hotspot_site *find_return_site(struct hotspot *jvm, uint64_t pc)
{
    struct hotspot_site *site = hotspot_site_find(jvm, pc & jvm->frame->cpu->address_mask, true);
    return site && site->is_return_address ? site : NULL;
}

/* The stack is full of old return addresses, so this looks at the caller's own frame too. */
static bool holds_together(struct hotspot *jvm, const struct caller *caller)
{
    const struct hotspot_site *site = find_return_site(jvm, caller->pc);
    if (!site)
        return follows_call_in_library(jvm, caller->pc & jvm->frame->cpu->address_mask);
    if (site->role == SITE_INTERPRETER)
        return caller->fp > caller->sp &&
               (is_beyond_copy(jvm, caller->fp) || hotspot_method_of_frame(jvm, caller->fp));
    if (site->role == SITE_CALL_STUB || site->role == SITE_UNPACKED)
        return caller->fp > caller->sp;
    if (site->role != SITE_NMETHOD && site->role != SITE_DEOPTIMISED)
        return true;
    uint64_t slot = caller->sp + site->blob->frame_size + site->scopes.pushed - JVM_WORD;
    return is_beyond_copy(jvm, slot) || find_return_site(jvm, hotspot_stack_word(jvm, slot));
}

bool hotspot_try_rule(struct hotspot *jvm, struct unwind_rule rule)
{
    const struct cpu *cpu = jvm->frame->cpu;
    if (rule.kind != RULE_PLACES || rule.cfa_is_loaded)
        return false;
    uint64_t cfa = address_of(jvm, rule.cfa, 0);
    struct caller caller = {value_at(jvm, rule.return_address, cfa, cpu->return_column), cfa,
                            value_at(jvm, rule.fp, cfa, cpu->fp)};
    if (cfa < hotspot_register(jvm, cpu->sp) || !holds_together(jvm, &caller))
        return false;
    jvm->frame->rule = rule;
    return true;
}

/* `rule` has the caller's stack pointer as it is if no register holds it. */
static bool try_stack_pointers(struct hotspot *jvm, struct unwind_rule rule, const uint8_t *numbers)
{
    uint64_t sp = hotspot_register(jvm, jvm->frame->cpu->sp);
    for (; *numbers != NO_REGISTER; numbers++) {
        uint64_t distance = hotspot_register(jvm, *numbers) - sp;
        struct unwind_rule moved = rule;
        moved.cfa.offset = (int32_t)distance;
        if (distance <= JVM_LARGEST_EXTENSION && hotspot_try_rule(jvm, moved))
            return true;
    }
    return hotspot_try_rule(jvm, rule);
}

bool hotspot_try_transit(struct hotspot *jvm, const struct hotspot_transit *transit)
{
    struct unwind_rule rule = {.kind = RULE_PLACES, .cfa = {0, PLACE_SP}};
    for (const uint8_t *number = transit->return_address; *number != NO_REGISTER; number++) {
        rule.return_address = (struct place){*number, PLACE_REGISTER};
        if (try_stack_pointers(jvm, rule, transit->sp))
            return true;
    }
    const struct cpu *cpu = jvm->frame->cpu;
    rule.cfa.offset = JVM_WORD;
    rule.return_address = (struct place){0, PLACE_SP};
    return cpu->return_column == cpu->pc && try_stack_pointers(jvm, rule, transit->sp);
}

bool hotspot_try_pushed(struct hotspot *jvm)
{
    for (int32_t size = JVM_WORD; size <= MOST_PUSHED; size += JVM_WORD) {
        for (int32_t slot = size - JVM_WORD; slot >= 0; slot -= JVM_WORD) {
            struct unwind_rule rule = {
                .kind = RULE_PLACES, .cfa = {size, PLACE_SP}, .return_address = {slot, PLACE_SP}};
            if (hotspot_try_rule(jvm, rule))
                return true;
        }
    }
    return false;
}

bool hotspot_try_call_of(struct hotspot *jvm, const struct hotspot_site *stub)
{
    uint64_t sp = hotspot_register(jvm, jvm->frame->cpu->sp);
    for (int32_t size = JVM_RECORD_SIZE; size <= LARGEST_STUB_FRAME; size += JVM_WORD) {
        const struct hotspot_site *site =
            find_return_site(jvm, hotspot_stack_word(jvm, sp + (uint64_t)size - JVM_WORD));
        if (site && site->callee >= stub->start && site->callee <= stub->pc &&
            hotspot_try_rule(jvm, hotspot_rule_of_record((struct place){size, PLACE_SP})))
            return true;
    }
    return false;
}

/* Whether the frame record at `record` leads to the method that mounts a virtual thread. */
static bool returns_to_carrier(struct hotspot *jvm, uint64_t record)
{
    struct hotspot_site *site = find_return_site(jvm, hotspot_stack_word(jvm, record + JVM_WORD));
    const struct vm_function *function = NULL;
    if (site && site->role == SITE_INTERPRETER) {
        uint64_t fp = hotspot_stack_word(jvm, record);
        function = hotspot_method_call(jvm, hotspot_method_of_frame(jvm, fp), 0).function;
    } else if (site && (site->scopes.is_exact || site->role == SITE_DEOPTIMISED)) {
        vm_calls *calls = jvm->frame->calls;
        size_t count = calls->count;
        hotspot_site_add_calls(jvm, site, calls);
        function = calls->items[count].function;
        calls->count = count;
    }
    return function && str_starts(function->name, STR("jdk.internal.vm.Continuation.run "));
}

/* Only the JVM's thread structure points to where they meet, and that will have changed by now. */
bool hotspot_try_carrier(struct hotspot *jvm)
{
    uint64_t sp = hotspot_register(jvm, jvm->frame->cpu->sp);
    for (uint64_t at = sp; at - sp < FARTHEST_CARRIER && !is_beyond_copy(jvm, at); at += JVM_WORD) {
        struct place cfa = {(int32_t)(at - sp) + JVM_RECORD_SIZE, PLACE_SP};
        if (returns_to_carrier(jvm, at) && hotspot_try_rule(jvm, hotspot_rule_of_record(cfa)))
            return true;
    }
    return false;
}
