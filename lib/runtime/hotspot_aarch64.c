/* The instructions with which HotSpot makes and takes down frames on aarch64. */
#include "runtime/hotspot_cpu.h"

#include "unwind/aarch64_scan.h"

enum {
    SCRATCH_2 = 9,
    METHOD = 12,
    SENDER_SP_UNTIL_17 = 13,
    SENDER_SP = 19,
    EXPRESSION_SP = 20,
    BYTECODE = 22
};

#define STEP ((size_t)AARCH64_INSTRUCTION_SIZE)
/* From the end of a frame to the return, with a poll for a safepoint between them. */
#define LONGEST_EPILOGUE (8 * STEP)

#define PUSH_RECORD 0xa9bf7bfd  /* stp x29, x30, [sp, #-16]! */
#define POP_RECORD 0xa8c17bfd   /* ldp x29, x30, [sp], #16 */
#define MOV_SP_TO_FP 0x910003fd /* mov x29, sp */
#define SIGN_RETURN 0xd503231f  /* paciaz */
#define RET 0xd65f03c0

/* stp x29, x30, [sp, #N] */
static bool stores_record(uint32_t instruction)
{
    return (instruction & 0xffc07fff) == 0xa9007bfd;
}

/* ldp x29, x30, [sp, #N] */
static bool loads_record(uint32_t instruction)
{
    return (instruction & 0xffc07fff) == 0xa9407bfd;
}

/* sub sp, sp, with a number or a register */
static bool lowers_sp(uint32_t instruction)
{
    return (instruction & 0xff8003ff) == 0xd10003ff || (instruction & 0xffe0ffff) == 0xcb2063ff;
}

/* add sp, sp, #N */
static bool raises_sp(uint32_t instruction)
{
    return (instruction & 0xff8003ff) == 0x910003ff;
}

/* add x29, sp, #N */
static bool sets_fp(uint32_t instruction)
{
    return (instruction & 0xffc003ff) == MOV_SP_TO_FP;
}

/* stp of any register and the caller's stack pointer, at [sp, #N] */
static bool stores_sender_sp(uint32_t instruction)
{
    unsigned second = instruction >> 10 & 0x1f;
    return (instruction & 0xffc003e0) == 0xa90003e0 &&
           (second == SENDER_SP || second == SENDER_SP_UNTIL_17);
}

/* b */
static bool is_jump(uint32_t instruction)
{
    return (instruction & 0xfc000000) == 0x14000000;
}

/* b, br, ret or a call: what comes next is not reached from here with the same x30. */
static bool goes_elsewhere(uint32_t instruction)
{
    return (instruction & 0x7c000000) == 0x14000000 || (instruction & 0xfe000000) == 0xd6000000;
}

/* A method lowers sp and stores the record at the top. With a large frame it pushes that first. */
static enum hotspot_shape shape_in_prologue(struct str code, size_t at)
{
    enum hotspot_shape shape = SHAPE_NONE;
    for (size_t done = 0; done < at; done += STEP) {
        uint32_t instruction = aarch64_instruction_at(code, done);
        if (instruction == PUSH_RECORD)
            shape = SHAPE_RECORD;
        else if (lowers_sp(instruction) && shape == SHAPE_NONE)
            shape = SHAPE_UNSAVED;
        else if (lowers_sp(instruction) || stores_record(instruction))
            return SHAPE_WHOLE;
    }
    return shape;
}

static bool has_left_frame(struct str code, size_t at)
{
    for (size_t back = STEP; back <= at && back <= LONGEST_EPILOGUE; back += STEP) {
        uint32_t instruction = aarch64_instruction_at(code, at - back);
        if (goes_elsewhere(instruction))
            return false;
        if (instruction == POP_RECORD ||
            (raises_sp(instruction) && back < at &&
             loads_record(aarch64_instruction_at(code, at - back - STEP))))
            return true;
    }
    return false;
}

static enum hotspot_shape shape_at(struct str code, size_t at)
{
    uint32_t instruction = aarch64_instruction_at(code, at);
    if (instruction == RET || has_left_frame(code, at))
        return SHAPE_NONE;
    bool has_pushed = at >= STEP && aarch64_instruction_at(code, at - STEP) == PUSH_RECORD;
    return instruction == POP_RECORD || (has_pushed && instruction == MOV_SP_TO_FP) ? SHAPE_RECORD
                                                                                    : SHAPE_WHOLE;
}

/* `width` bits from `lowest` up. */
static int64_t signed_field(uint32_t instruction, unsigned lowest, unsigned width)
{
    int64_t field = instruction >> lowest & ((1U << width) - 1), sign = INT64_C(1) << (width - 1);
    return (field ^ sign) - sign;
}

static int64_t popped_by(uint32_t instruction)
{
    /* add or sub sp, sp, #N */
    if ((instruction & 0xbfc003ff) == 0x910003ff)
        return (int64_t)(instruction >> 10 & 0xfff) * (raises_sp(instruction) ? 1 : -1);
    /* stp or ldp that moves sp, by a multiple of the size of its registers */
    if ((instruction & 0x3a8003e0) == 0x288003e0) {
        bool is_vector = instruction >> 26 & 1;
        return signed_field(instruction, 15, 7) * (4 << (instruction >> (is_vector ? 30 : 31)));
    }
    /* str or ldr that does */
    return (instruction & 0x3b2007e0) == 0x380007e0 ? signed_field(instruction, 12, 9) : 0;
}

static struct hotspot_run run(struct str code)
{
    struct hotspot_run result = {RUN_ARRIVES};
    for (size_t at = 0; at < code.len && result.end == RUN_ARRIVES; at += STEP) {
        uint32_t instruction = aarch64_instruction_at(code, at);
        result.popped += popped_by(instruction);
        if (is_jump(instruction)) {
            result.end = RUN_JUMPS;
            result.target = (int64_t)at + signed_field(instruction, 0, 26) * (int64_t)STEP;
        } else if (goes_elsewhere(instruction) && !aarch64_is_call(instruction)) {
            result.end = instruction == RET ? RUN_RETURNS : RUN_IS_LOST;
        }
    }
    return result;
}

/* ldr wzr, [any register] */
static bool starts_with_poll(struct str code)
{
    return (aarch64_instruction_at(code, 0) & 0xfffffc1f) == 0xb940001f;
}

static int64_t jumps_back(struct str code)
{
    uint32_t instruction = aarch64_instruction_at(code, 0);
    /* b.cond, cbz or cbnz */
    if ((instruction & 0xff000010) == 0x54000000 || (instruction & 0x7e000000) == 0x34000000)
        return -signed_field(instruction, 5, 19) * (int64_t)STEP;
    return is_jump(instruction) ? -signed_field(instruction, 0, 26) * (int64_t)STEP : 0;
}

static bool starts_with_record(struct str code)
{
    size_t at = aarch64_instruction_at(code, 0) == SIGN_RETURN ? STEP : 0;
    return aarch64_instruction_at(code, at) == PUSH_RECORD &&
           aarch64_instruction_at(code, at + STEP) == MOV_SP_TO_FP;
}

/* It fills the frame from the bottom up, links it, and then stores the caller's stack pointer. */
static bool find_entry(struct str codelet, struct hotspot_entry *entry)
{
    *entry = (struct hotspot_entry){0};
    for (size_t at = STEP; at < codelet.len && !entry->filled; at += STEP) {
        uint32_t instruction = aarch64_instruction_at(codelet, at);
        if (!entry->linked && sets_fp(instruction) &&
            stores_record(aarch64_instruction_at(codelet, at - STEP)))
            entry->linked = at + STEP;
        else if (entry->linked && stores_sender_sp(instruction))
            entry->filled = at + STEP;
    }
    if (!entry->filled)
        entry->filled = entry->linked;
    return entry->linked;
}

const struct hotspot_cpu hotspot_aarch64 = {
    .alignment = STEP,
    .cache_slot = 7,
    .bytecode_slot = 9,
    .monitors_slot = 10,
    .method_register = METHOD,
    .bytecode_register = BYTECODE,
    .entering = {{AARCH64_LR, NO_REGISTER}, {SENDER_SP, SENDER_SP_UNTIL_17, NO_REGISTER}},
    .leaving = {{AARCH64_LR, NO_REGISTER}, {EXPRESSION_SP, SCRATCH_2, NO_REGISTER}},
    .shape_in_prologue = shape_in_prologue,
    .shape_at = shape_at,
    .starts_with_record = starts_with_record,
    .run = run,
    .starts_with_poll = starts_with_poll,
    .jumps_back = jumps_back,
    .find_entry = find_entry,
    .has_left_frame = has_left_frame};
