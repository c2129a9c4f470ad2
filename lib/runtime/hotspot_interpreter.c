#include "runtime/hotspot_interpreter.h"

#include "runtime/hotspot_callers.h"

#define FARTHEST_FRAME_POINTER (4 * KIB)

/* For a thread that was found asleep, of which only pc and sp are known. 0 if there is none. */
static uint64_t search_for_frame(struct hotspot *jvm, uint64_t sp)
{
    for (uint64_t fp = sp + (uint64_t)jvm->cpu->monitors_slot * JVM_WORD;
         fp - sp < FARTHEST_FRAME_POINTER; fp += JVM_WORD)
        if (hotspot_method_of_frame(jvm, fp))
            return fp;
    return 0;
}

/*
 * A method's locals extend its caller's frame, so it keeps the stack pointer that the caller had.
 * On aarch64 that may be below its own frame, but only for a caller that has no need of it.
 */
static struct unwind_rule rule_of_frame(struct place record, uint64_t fp, uint64_t sender_sp)
{
    uint64_t distance = sender_sp - fp;
    if (distance < JVM_RECORD_SIZE || distance > JVM_LARGEST_EXTENSION)
        distance = JVM_RECORD_SIZE;
    return (struct unwind_rule){.kind = RULE_PLACES,
                                .cfa = {record.offset + (int32_t)distance, record.base},
                                .return_address = {record.offset + JVM_WORD, record.base},
                                .fp = record};
}

static uint64_t find_bytecode_index(const struct hotspot *jvm, const struct hotspot_method *method,
                                    uint64_t fp)
{
    /* The register is saved in the frame only for a call. */
    uint64_t index = hotspot_register(jvm, jvm->cpu->bytecode_register) - method->bytecodes;
    if (jvm->frame->is_caller || index >= method->bytecodes_size)
        return hotspot_slot(jvm, fp, jvm->cpu->bytecode_slot) - method->bytecodes;
    return index;
}

static void read_whole(struct hotspot *jvm, bool is_filled)
{
    struct vm_frame *frame = jvm->frame;
    uint64_t sp = hotspot_register(jvm, frame->cpu->sp), fp = hotspot_register(jvm, frame->cpu->fp);
    struct place record = {0, PLACE_FP};
    if (!registers_has(frame->registers, frame->cpu->fp) && (fp = search_for_frame(jvm, sp)))
        record = (struct place){(int32_t)(fp - sp), PLACE_SP};
    frame->rule = rule_of_frame(record, fp, hotspot_slot(jvm, fp, JVM_SENDER_SP_SLOT));
    const struct hotspot_method *method = is_filled ? hotspot_method_of_frame(jvm, fp) : NULL;
    uint64_t index = method ? find_bytecode_index(jvm, method, fp) : 0;
    array_push(frame->calls, hotspot_method_call(jvm, method, index));
}

static void add_entered_method(struct hotspot *jvm)
{
    uint64_t address = hotspot_register(jvm, jvm->cpu->method_register);
    const struct hotspot_method *method = hotspot_method_find(jvm, address);
    if (method)
        array_push(jvm->frame->calls, hotspot_method_call(jvm, method, 0));
}

/* The frame is linked, but may still hold what an earlier one left there. */
static void read_filling(struct hotspot *jvm)
{
    const struct place record = {0, PLACE_FP};
    uint64_t fp = hotspot_register(jvm, jvm->frame->cpu->fp);
    jvm->frame->rule = rule_of_frame(record, fp, hotspot_slot(jvm, fp, JVM_SENDER_SP_SLOT));
    for (const uint8_t *number = jvm->cpu->entering.sp; *number != NO_REGISTER; number++) {
        uint64_t sender_sp = hotspot_register(jvm, *number);
        if (sender_sp - fp <= JVM_LARGEST_EXTENSION &&
            hotspot_try_rule(jvm, rule_of_frame(record, fp, sender_sp)))
            break;
    }
    add_entered_method(jvm);
}

/* On x86-64 a frame grows by one word at a time. */
static bool is_short_of_room(const struct hotspot *jvm)
{
    const struct cpu *cpu = jvm->frame->cpu;
    return !jvm->frame->is_caller &&
           hotspot_register(jvm, cpu->fp) - hotspot_register(jvm, cpu->sp) <
               (uint64_t)jvm->cpu->monitors_slot * JVM_WORD;
}

void hotspot_read_interpreted(struct hotspot *jvm, enum hotspot_role role)
{
    if (role == SITE_ENTERING) {
        hotspot_try_transit(jvm, &jvm->cpu->entering);
        add_entered_method(jvm);
    } else if (role == SITE_LEAVING) {
        if (!hotspot_try_transit(jvm, &jvm->cpu->leaving))
            hotspot_try_pushed(jvm);
    } else if (role == SITE_FILLING || is_short_of_room(jvm)) {
        read_filling(jvm);
    } else {
        read_whole(jvm, role != SITE_UNPACKED);
    }
}
