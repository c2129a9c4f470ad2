/* The instructions with which HotSpot makes and takes down frames on x86-64. */
#include "runtime/hotspot_cpu.h"

#include "base/cursor.h"
#include "base/memory.h"
#include "built_in.h"

#if HAS_CAPSTONE

#include "unwind/x86_decoder.h"

#define WORD INT64_C(8)

enum {
    RAX = 0,
    RDX = 1,
    RCX = 2,
    RBX = 3,
    RDI = 5,
    R11 = 11,
    R13 = 13
};

/* Instructions are given by their bytes, with "?" for any. */
#define PUSH_RBP "\x55"
#define POP_RBP "\x5d"
#define POP_RDX "\x5a"
#define LEAVE "\xc9"
#define RET "\xc3"
#define JMP "\xe9????"
#define SHORT_JMP "\xeb?"
#define CALL "\xe8????"
#define CALL_R10 "\x41\xff\xd2"
#define LOAD_R10 "\x49\xba????????"
#define FAR_CALL LOAD_R10 CALL_R10
#define JA "\x0f\x87????"
#define JNE "\x0f\x85????"
#define MOV_RSP_TO_RBP "\x48\x8b\xec"
#define ENTER PUSH_RBP MOV_RSP_TO_RBP
#define SUB_RSP_8 "\x48\x83\xec"
#define SUB_RSP_32 "\x48\x81\xec"
#define ADD_RSP_8 "\x48\x83\xc4?"
#define ADD_RSP_32 "\x48\x81\xc4????"
#define LOAD_RBP "\x48\x8b\x2c\x24"
#define SAVE_RBP_8 "\x48\x89\x6c\x24"
#define SAVE_RBP_32 "\x48\x89\xac\x24"
/* From JDK 17 a return compares rsp with a word in the thread. Before, it loads from a page. */
#define CMP_RSP_8 "\x49\x3b\x67?"
#define CMP_RSP_32 "\x49\x3b\xa7????"
#define LOAD_POLL_PAGE "\x4d\x8b\x97????"
#define TEST_POLL_PAGE "\x41\x85\x02"
/* Of a native method's wrapper: cmpq $0,8(%r15), with either size of zero. */
#define CHECK_EXCEPTION_8 "\x49\x83\x7f\x08?"
#define CHECK_EXCEPTION_32 "\x49\x81\x7f\x08????"
#define PUSH_RAX "\x50"
#define PUSH_R13 "\x41\x55"
#define MOV_RBX_TO_RSP "\x48\x8b\xe3"
#define MOV_RDX_TO_RSP "\x48\x8b\xe2"
#define MOV_R11_TO_RSP "\x49\x8b\xe3"

/* What precedes an address, and what follows it. */
struct pattern {
    const char *before, *after;
    enum hotspot_shape shape;
};

static bool matches(struct str code, size_t at, const char *bytes)
{
    for (; *bytes; bytes++, at++)
        if (at >= code.len || (*bytes != '?' && *bytes != code.ptr[at]))
            return false;
    return true;
}

static bool follows(struct str code, size_t at, const char *bytes)
{
    return at >= strlen(bytes) && matches(code, at - strlen(bytes), bytes);
}

/*
 * A method touches the stack ahead, pushes rbp, perhaps sets it, and lowers rsp. A small one lowers
 * rsp first, and then stores rbp.
 */
static enum hotspot_shape shape_in_prologue(struct str code, size_t at)
{
    if (matches(code, at, SAVE_RBP_8) || matches(code, at, SAVE_RBP_32))
        return SHAPE_UNSAVED;
    size_t lowers = 0;
    while (lowers < code.len && !matches(code, lowers, SUB_RSP_8) &&
           !matches(code, lowers, SUB_RSP_32))
        lowers++;
    if (lowers == code.len || at > lowers)
        return at ? SHAPE_WHOLE : SHAPE_NONE;
    size_t pushed = lowers;
    if (follows(code, lowers, ENTER))
        pushed -= strlen(MOV_RSP_TO_RBP);
    return follows(code, pushed, PUSH_RBP) && at >= pushed ? SHAPE_RECORD : SHAPE_NONE;
}

static enum hotspot_shape shape_at(struct str code, size_t at)
{
    static const struct pattern patterns[] = {
        {"", RET, SHAPE_NONE},
        {"", ENTER, SHAPE_NONE},
        {PUSH_RBP, MOV_RSP_TO_RBP, SHAPE_RECORD},
        {"", POP_RBP, SHAPE_RECORD},
        {ADD_RSP_8 POP_RBP, "", SHAPE_NONE},
        {ADD_RSP_32 POP_RBP, "", SHAPE_NONE},
        {"", CMP_RSP_8 JA RET, SHAPE_NONE},
        {"", CMP_RSP_32 JA RET, SHAPE_NONE},
        {"", JA RET, SHAPE_NONE},
        {"", LOAD_POLL_PAGE TEST_POLL_PAGE RET, SHAPE_NONE},
        {"", TEST_POLL_PAGE RET, SHAPE_NONE},
        {LEAVE, CHECK_EXCEPTION_8, SHAPE_NONE},
        {LEAVE, CHECK_EXCEPTION_32, SHAPE_NONE},
        {"", JNE RET, SHAPE_NONE},
        /* A stub that passes an exception on gives the handler its return address. */
        {POP_RBP POP_RDX, "", SHAPE_LEFT},
        {LOAD_RBP ADD_RSP_8, POP_RDX, SHAPE_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (matches(code, at, patterns[i].after) && follows(code, at, patterns[i].before))
            return patterns[i].shape;
    /* The one that finds the handler has more to do after that. */
    for (size_t end = 0; end <= at; end++)
        if (follows(code, end, LOAD_RBP ADD_RSP_8 POP_RDX))
            return SHAPE_LEFT;
    return SHAPE_WHOLE;
}

/* The signed number of one or four bytes that an instruction ends with. */
static int64_t last_operand(struct str instruction, size_t size)
{
    struct cursor cursor = cursor_over(str_skip(instruction, instruction.len - size));
    uint32_t value = 0;
    cursor_copy(&cursor, &value, size);
    return size == sizeof value ? (int32_t)value : (int8_t)value;
}

static int64_t popped_by(unsigned id, struct str instruction)
{
    if (id == X86_INS_PUSH || id == X86_INS_PUSHFQ)
        return -WORD;
    if (id == X86_INS_POP || id == X86_INS_POPFQ || id == X86_INS_RET)
        return WORD;
    if (matches(instruction, 0, ADD_RSP_8) || matches(instruction, 0, ADD_RSP_32))
        return last_operand(instruction, instruction.len - strlen(SUB_RSP_8));
    if (matches(instruction, 0, SUB_RSP_8) || matches(instruction, 0, SUB_RSP_32))
        return -last_operand(instruction, instruction.len - strlen(SUB_RSP_8));
    return 0;
}

static struct hotspot_run run_with(csh handle, cs_insn *decoded, struct str code)
{
    struct hotspot_run run = {RUN_ARRIVES};
    const uint8_t *bytes = (const uint8_t *)code.ptr;
    size_t left = code.len;
    for (uint64_t next = 0; left && run.end == RUN_ARRIVES;) {
        if (!cs_disasm_iter(handle, &bytes, &left, &next, decoded))
            return (struct hotspot_run){RUN_IS_LOST};
        struct str instruction = {(const char *)decoded->bytes, decoded->size};
        run.popped += popped_by(decoded->id, instruction);
        if (matches(instruction, 0, JMP) || matches(instruction, 0, SHORT_JMP)) {
            run.end = RUN_JUMPS;
            run.target = (int64_t)next + last_operand(instruction, instruction.len - 1);
        } else if (decoded->id == X86_INS_RET) {
            run.end = RUN_RETURNS;
        } else if (decoded->id == X86_INS_JMP || decoded->id == X86_INS_HLT) {
            run.end = RUN_IS_LOST;
        }
    }
    return run;
}

static struct hotspot_run run(struct str code)
{
    struct x86_decoder decoder = x86_decoder_open(false);
    if (!decoder.instruction)
        return (struct hotspot_run){RUN_IS_LOST};
    struct hotspot_run result = run_with(decoder.handle, decoder.instruction, code);
    x86_decoder_close(&decoder);
    return result;
}

static uint64_t find_callee(struct str code, uint64_t end)
{
    if (follows(code, code.len, FAR_CALL)) {
        struct cursor cursor =
            cursor_over(str_skip(code, code.len - strlen(CALL_R10) - sizeof(uint64_t)));
        return cursor_u64(&cursor);
    }
    return follows(code, code.len, CALL) ? end + (uint64_t)last_operand(code, sizeof(int32_t)) : 0;
}

/* test %eax,(any register) */
static bool starts_with_poll(struct str code)
{
    const uint8_t mode_and_source = 0xf8;
    str_take(&code, STR("\x41"));
    return str_take(&code, STR("\x85")) && code.len && !((uint8_t)*code.ptr & mode_and_source);
}

static int64_t jumps_back(struct str code)
{
    enum {
        CONDITION = 0x0f,
        SHORT_CONDITIONAL = 0x70,
        LONG_CONDITIONAL = 0x80
    };
    size_t size = 0;
    if (matches(code, 0, JMP))
        size = strlen(JMP);
    else if (matches(code, 0, "\x0f?????") &&
             ((uint8_t)code.ptr[1] & ~CONDITION) == LONG_CONDITIONAL)
        size = strlen(JA);
    else if (matches(code, 0, SHORT_JMP) ||
             (matches(code, 0, "??") && ((uint8_t)code.ptr[0] & ~CONDITION) == SHORT_CONDITIONAL))
        size = strlen(SHORT_JMP);
    size_t operand_size = size > sizeof(int32_t) ? sizeof(int32_t) : 1;
    return size ? -last_operand(str_head(code, size), operand_size) - (int64_t)size : 0;
}

static bool starts_with_record(struct str code)
{
    return matches(code, 0, ENTER);
}

/* It pushes the return address, the frame record, the caller's rsp, and then all the rest. */
static bool find_entry(struct str codelet, struct hotspot_entry *entry)
{
    for (size_t at = 0; at < codelet.len; at++) {
        if (!matches(codelet, at, PUSH_RAX ENTER PUSH_R13))
            continue;
        entry->linked = at + strlen(PUSH_RAX ENTER);
        entry->filled = entry->linked + strlen(PUSH_R13);
        return true;
    }
    return false;
}

/* Of one of the instructions between the interpreter's `leave` and its jump away, or 0. */
static size_t size_of_leaving(struct str code, size_t at)
{
    static const char *const instructions[] = {
        /* Pops and pushes of the return address, and of an exception. */
        "\x41\x5d", "\x5f", "\x59", "\x5a", "\x58", "\x51", "\x50", "\x52",
        /* The caller's rsp, and its alignment. */
        MOV_RBX_TO_RSP, MOV_RDX_TO_RSP, MOV_R11_TO_RSP, "\x48\x83\xe4\xf0",
        /* Updates of the thread's structure. */
        "\x41\xc6\x87?????", "\x49\xc7\x87????????", "\x49\x8b\x87????", "\x4d\x89\x97????",
        CMP_RSP_32, "\x72?",
        /* The call that finds the caller's exception handler. */
        "\x48\x8b\xf2", "\x49\x8b\xff", "\xf7\xc4????", "\x40\xf6\xc4?", "\x0f\x84????",
        "\x48\x83\xec\x08", "\x48\x83\xc4\x08", CALL, LOAD_R10, CALL_R10, JMP, "\x48\x8b\xd8"};
    for (size_t i = 0; i < COUNT_OF(instructions); i++)
        if (matches(code, at, instructions[i]))
            return strlen(instructions[i]);
    return 0;
}

static bool has_left_frame(struct str code, size_t at)
{
    for (size_t start = 0; start < at; start++) {
        if (!matches(code, start, LEAVE))
            continue;
        size_t next = start + strlen(LEAVE), size = 1;
        bool has_restored_sp = false;
        /* That byte may be part of another instruction, so this looks for more. */
        for (bool has_passed = false; size; next += size) {
            has_passed |= next == at;
            has_restored_sp |= matches(code, next, MOV_RBX_TO_RSP) ||
                               matches(code, next, MOV_R11_TO_RSP) ||
                               matches(code, next, MOV_RDX_TO_RSP);
            if (has_passed && has_restored_sp)
                return true;
            size = size_of_leaving(code, next);
        }
    }
    return false;
}

const struct hotspot_cpu hotspot_x86_64 = {
    .alignment = 1,
    .cache_slot = 6,
    .bytecode_slot = 8,
    .monitors_slot = 9,
    .method_register = RBX,
    .bytecode_register = R13,
    .entering = {{RAX, NO_REGISTER}, {R13, NO_REGISTER}},
    .leaving = {{R13, RDI, RDX, RCX, NO_REGISTER}, {RBX, R11, RDX, NO_REGISTER}},
    .shape_in_prologue = shape_in_prologue,
    .shape_at = shape_at,
    .starts_with_record = starts_with_record,
    .run = run,
    .find_callee = find_callee,
    .starts_with_poll = starts_with_poll,
    .jumps_back = jumps_back,
    .find_entry = find_entry,
    .has_left_frame = has_left_frame};

#endif
