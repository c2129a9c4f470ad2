/* The instructions with which HotSpot makes and takes down frames on x86-64. */
#include "runtime/hotspot_cpu.h"

#include "base/memory.h"

enum {
    RAX = 0,
    RDX = 1,
    RBX = 3,
    RDI = 5,
    R11 = 11,
    R13 = 13
};

/* Instructions are given by their bytes, with "?" for any. */
#define PUSH_RBP "\x55"
#define POP_RBP "\x5d"
#define LEAVE "\xc9"
#define RET "\xc3"
#define JMP "\xe9????"
#define JA "\x0f\x87????"
#define JNE "\x0f\x85????"
#define MOV_RSP_TO_RBP "\x48\x8b\xec"
#define ENTER PUSH_RBP MOV_RSP_TO_RBP
#define SUB_RSP_8 "\x48\x83\xec"
#define SUB_RSP_32 "\x48\x81\xec"
#define ADD_RSP_8 "\x48\x83\xc4?"
#define ADD_RSP_32 "\x48\x81\xc4????"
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
#define POP_R13 "\x41\x5d"
#define POP_RDI "\x5f"
#define POP_RDX "\x5a"
#define MOV_RBX_TO_RSP "\x48\x8b\xe3"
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

static enum hotspot_shape find_shape(const struct pattern *patterns, size_t count, struct str code,
                                     size_t at)
{
    for (size_t i = 0; i < count; i++)
        if (matches(code, at, patterns[i].after) && follows(code, at, patterns[i].before))
            return patterns[i].shape;
    return SHAPE_WHOLE;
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
    };
    return find_shape(patterns, COUNT_OF(patterns), code, at);
}

static bool starts_with_record(struct str code)
{
    return matches(code, 0, ENTER);
}

/* It pushes the return address, the frame record, the caller's rsp, a null and the method. */
static bool find_entry(struct str codelet, struct hotspot_entry *entry)
{
    const size_t least_to_fill = 32;
    for (size_t at = 0; at < codelet.len; at++) {
        if (!matches(codelet, at, PUSH_RAX ENTER PUSH_R13))
            continue;
        entry->linked = at + strlen(PUSH_RAX ENTER);
        entry->filled = entry->linked + least_to_fill;
        return true;
    }
    return false;
}

static bool has_left_frame(struct str code, size_t at)
{
    static const struct pattern patterns[] = {
        /* From a Java method. */
        {LEAVE, POP_R13 MOV_RBX_TO_RSP, SHAPE_NONE},
        {LEAVE POP_R13, MOV_RBX_TO_RSP, SHAPE_NONE},
        {LEAVE POP_R13 MOV_RBX_TO_RSP, "", SHAPE_NONE},
        {LEAVE POP_R13 MOV_RBX_TO_RSP PUSH_R13, RET, SHAPE_NONE},
        /* From a native one. */
        {LEAVE, POP_RDI MOV_R11_TO_RSP, SHAPE_NONE},
        {LEAVE POP_RDI, MOV_R11_TO_RSP, SHAPE_NONE},
        {LEAVE POP_RDI MOV_R11_TO_RSP, "", SHAPE_NONE},
    };
    return find_shape(patterns, COUNT_OF(patterns), code, at) == SHAPE_NONE;
}

const struct hotspot_cpu hotspot_x86_64 = {
    .cache_slot = 6,
    .bytecode_slot = 8,
    .monitors_slot = 9,
    .method_register = RBX,
    .bytecode_register = R13,
    .entering = {{RAX, NO_REGISTER}, {R13, NO_REGISTER}},
    .leaving = {{R13, RDI, NO_REGISTER}, {RBX, R11, NO_REGISTER}},
    .shape_in_prologue = shape_in_prologue,
    .shape_at = shape_at,
    .starts_with_record = starts_with_record,
    .find_entry = find_entry,
    .has_left_frame = has_left_frame};
