#include "unwind/x86_scan.h"

#include "base/array.h"
#include "base/table.h"
#include "built_in.h"

#if HAS_CAPSTONE

#include "unwind/x86_decoder.h"

enum {
    MOST_INSTRUCTIONS = 2000,
    WORD = 8,
    CALL_ALIGNMENT = 16
};

#define ANY_RETURN UINT64_MAX
/* A return, or a jump to another function. */
#define ANY_EXIT (UINT64_MAX - 1)
#define LONGEST_JUMP_IN_FUNCTION (64 * KIB)

/* A value in terms of the registers at the start of the scan. */
struct value {
    enum place_base base; /* PLACE_SP, PLACE_FP or PLACE_LOST */
    int64_t offset;
    bool is_loaded; /* what was in memory there */
};

struct path {
    uint64_t at;
    struct value sp, fp;
    struct value saved_at, saved; /* the last store of rbp on this path */
    struct value sp_at_call;      /* PLACE_LOST if there has been none */
    bool follows_call;
};

struct scan {
    csh handle;
    cs_insn *instruction;
    ARRAY(struct path) pending;
    struct table seen;
    uint64_t goal; /* where to stop, or one of the two above */
};

static const struct value LOST = {PLACE_LOST};
static const struct value FIRST_SP = {PLACE_SP};
static const struct value FIRST_FP = {PLACE_FP};

static struct value plus(struct value value, int64_t offset)
{
    value.offset += offset;
    return value.is_loaded ? LOST : value;
}

static bool same(struct value a, struct value b)
{
    return a.base != PLACE_LOST && a.base == b.base && a.offset == b.offset &&
           a.is_loaded == b.is_loaded;
}

static struct value *tracked(struct path *path, unsigned number)
{
    return number == X86_REG_RSP ? &path->sp : number == X86_REG_RBP ? &path->fp : NULL;
}

static struct value address_of(struct path *path, const cs_x86_op *operand)
{
    const struct value *base = tracked(path, operand->mem.base);
    return base && operand->mem.index == X86_REG_INVALID ? plus(*base, operand->mem.disp) : LOST;
}

static struct value load(const struct path *path, struct value address)
{
    if (same(address, path->saved_at))
        return path->saved;
    return address.base == PLACE_LOST ? LOST : (struct value){address.base, address.offset, true};
}

static struct value read_operand(struct path *path, const cs_x86_op *operand)
{
    if (operand->type == X86_OP_MEM)
        return load(path, address_of(path, operand));
    return operand->type == X86_OP_REG && tracked(path, operand->reg) ? *tracked(path, operand->reg)
                                                                      : LOST;
}

static bool is_rbp(const cs_x86_op *operand)
{
    return operand->type == X86_OP_REG && operand->reg == X86_REG_RBP;
}

static void store_fp(struct path *path, struct value address)
{
    /* Once rbp is this function's own, a store of it is only an argument or a spill. */
    if (same(path->saved, FIRST_FP) && !same(path->fp, FIRST_FP))
        return;
    path->saved_at = address;
    path->saved = path->fp;
}

static void lose_what_is_written(const struct scan *scan, struct path *path)
{
    cs_regs read, written;
    uint8_t read_count, written_count = 0;
    cs_regs_access(scan->handle, scan->instruction, read, &read_count, written, &written_count);
    for (size_t i = 0; i < written_count; i++) {
        unsigned number = written[i];
        if (number == X86_REG_RSP || number == X86_REG_ESP)
            path->sp = LOST;
        if (number == X86_REG_RBP || number == X86_REG_EBP || number == X86_REG_BP ||
            number == X86_REG_BPL)
            path->fp = LOST;
    }
}

/* False if the instruction is not one of those that move the stack in a known way. */
static bool move_stack(struct path *path, unsigned id, const cs_x86_op *operands)
{
    if (id == X86_INS_PUSH || id == X86_INS_PUSHFQ) {
        path->sp = plus(path->sp, -WORD);
        if (id == X86_INS_PUSH && is_rbp(operands))
            store_fp(path, path->sp);
        return true;
    }
    if (id != X86_INS_POP && id != X86_INS_POPFQ && id != X86_INS_LEAVE)
        return false;
    if (id == X86_INS_LEAVE)
        path->sp = plus(path->fp, 0);
    if (id == X86_INS_LEAVE || (id == X86_INS_POP && is_rbp(operands)))
        path->fp = load(path, path->sp);
    path->sp = plus(path->sp, WORD);
    return true;
}

static void execute(const struct scan *scan, struct path *path)
{
    const cs_x86 *detail = &scan->instruction->detail->x86;
    const cs_x86_op *operands = detail->operands;
    unsigned id = scan->instruction->id;
    if (move_stack(path, id, operands))
        return;
    struct value *target = detail->op_count == 2 && operands[0].type == X86_OP_REG
                               ? tracked(path, operands[0].reg)
                               : NULL;
    if (id == X86_INS_MOV && operands[0].type == X86_OP_MEM && is_rbp(&operands[1]))
        store_fp(path, address_of(path, operands));
    else if (target && id == X86_INS_MOV)
        *target = read_operand(path, &operands[1]);
    else if (target && id == X86_INS_LEA)
        *target = address_of(path, &operands[1]);
    else if (target && (id == X86_INS_ADD || id == X86_INS_SUB) && operands[1].type == X86_OP_IMM)
        *target = plus(*target, id == X86_INS_ADD ? operands[1].imm : -operands[1].imm);
    else
        lose_what_is_written(scan, path);
}

static bool rule_at_return(const struct path *path, struct unwind_rule *rule)
{
    struct value cfa = plus(path->sp, WORD);
    if (cfa.base == PLACE_LOST || cfa.offset < WORD || cfa.offset > INT32_MAX)
        return false;
    /*
     * After a call that never returns comes another function, which the ABI's alignment gives
     * away.
     */
    if (path->sp_at_call.base == cfa.base &&
        (cfa.offset - path->sp_at_call.offset) % CALL_ALIGNMENT)
        return false;
    *rule = (struct unwind_rule){.kind = RULE_PLACES,
                                 .needs_proof = true,
                                 .cfa = {(int32_t)cfa.offset, (uint8_t)cfa.base},
                                 .return_address = {-WORD, PLACE_CFA},
                                 .fp = {0, PLACE_LOST}};
    if (same(path->fp, FIRST_FP))
        rule->fp.base = PLACE_UNCHANGED;
    else if (path->fp.is_loaded && path->fp.base == cfa.base)
        rule->fp = (struct place){(int32_t)(path->fp.offset - cfa.offset), PLACE_CFA};
    return true;
}

/* Here the path began at the function's entry, where the CFA is one word above sp. */
static bool rule_at_goal(const struct path *path, struct unwind_rule *rule)
{
    struct value sp = plus(path->sp, -WORD);
    if (sp.base != PLACE_SP || sp.offset > -WORD || sp.offset < -INT32_MAX)
        return false;
    *rule = (struct unwind_rule){.kind = RULE_PLACES,
                                 .needs_proof = true,
                                 .cfa = {(int32_t)-sp.offset, PLACE_SP},
                                 .return_address = {-WORD, PLACE_CFA},
                                 .fp = {0, PLACE_LOST}};
    if (same(path->fp, FIRST_FP))
        rule->fp.base = PLACE_UNCHANGED;
    else if (same(path->saved, FIRST_FP) && path->saved_at.base == PLACE_SP)
        rule->fp = (struct place){(int32_t)(path->saved_at.offset - WORD), PLACE_CFA};
    return true;
}

enum outcome {
    GOES_ON,
    DEAD_END,
    RETURNS
};

/* A switch jumps through a register too, but has just added its table's entry to that. */
static bool jumps_to_other_function(const struct scan *scan, struct str code)
{
    const cs_insn *jump = scan->instruction;
    const cs_x86_op *target = jump->detail->x86.operands;
    if (jump->id != X86_INS_JMP)
        return false;
    if (target->type == X86_OP_IMM)
        return (uint64_t)target->imm - jump->address + LONGEST_JUMP_IN_FUNCTION >
               2 * LONGEST_JUMP_IN_FUNCTION;
    if (target->type == X86_OP_MEM)
        return target->mem.index == X86_REG_INVALID;
    const size_t add_size = 3;
    if (jump->address < add_size)
        return true;
    const uint8_t *add = (const uint8_t *)code.ptr + jump->address - add_size;
    return (add[0] & 0xf8) != 0x48 || (add[1] | 2) != 0x03 || add[2] < 0xc0;
}

static enum outcome follow(struct scan *scan, struct str code, struct path *path)
{
    const cs_insn *instruction = scan->instruction;
    const cs_x86_op *target = instruction->detail->x86.operands;
    unsigned id = instruction->id;
    bool is_padding = id == X86_INS_NOP || id == X86_INS_ENDBR64;
    if (id == X86_INS_INT3 || id == X86_INS_UD2 || id == X86_INS_HLT ||
        (is_padding && path->follows_call && instruction->size > 1))
        return DEAD_END;
    if (id == X86_INS_RET || (scan->goal == ANY_EXIT && jumps_to_other_function(scan, code)))
        return RETURNS;
    path->follows_call = id == X86_INS_CALL;
    if (id == X86_INS_CALL) {
        path->sp_at_call = path->sp;
    } else if (!cs_insn_group(scan->handle, instruction, CS_GRP_JUMP)) {
        execute(scan, path);
    } else if (target->type != X86_OP_IMM) {
        /* Through the GOT it is a tail call; otherwise perhaps a switch. */
        return target->type == X86_OP_MEM && target->mem.base == X86_REG_RIP ? RETURNS : DEAD_END;
    } else {
        struct path taken = *path;
        taken.at = (uint64_t)target->imm;
        array_push(&scan->pending, taken);
        return id == X86_INS_JMP ? DEAD_END : GOES_ON;
    }
    return GOES_ON;
}

static bool search_paths(struct scan *scan, struct str code, struct unwind_rule *rule)
{
    while (scan->pending.count) {
        struct path path = scan->pending.items[--scan->pending.count];
        enum outcome outcome = GOES_ON;
        while (outcome == GOES_ON && path.at < code.len && path.at != scan->goal &&
               !table_get(&scan->seen, path.at).number && scan->seen.count < MOST_INSTRUCTIONS) {
            const uint8_t *bytes = (const uint8_t *)code.ptr + path.at;
            size_t left = code.len - path.at;
            table_add(&scan->seen, path.at, TABLE_NUMBER(true));
            bool decoded = cs_disasm_iter(scan->handle, &bytes, &left, &path.at, scan->instruction);
            outcome = decoded ? follow(scan, code, &path) : DEAD_END;
        }
        if (scan->goal >= ANY_EXIT
                ? outcome == RETURNS && rule_at_return(&path, rule)
                : outcome == GOES_ON && path.at == scan->goal && rule_at_goal(&path, rule))
            return true;
    }
    return false;
}

static bool scan_code(struct str code, uint64_t start, bool follows_call, uint64_t goal,
                      struct unwind_rule *rule)
{
    struct x86_decoder decoder = x86_decoder_open(true);
    if (!decoder.instruction)
        return false;
    struct scan scan = {decoder.handle, decoder.instruction, .goal = goal};
    array_push(&scan.pending, (struct path){.at = start,
                                            .sp = FIRST_SP,
                                            .fp = FIRST_FP,
                                            .saved_at = LOST,
                                            .saved = LOST,
                                            .sp_at_call = follows_call ? FIRST_SP : LOST,
                                            .follows_call = follows_call});
    bool found = search_paths(&scan, code, rule);
    array_deinit(&scan.pending);
    table_deinit(&scan.seen);
    x86_decoder_close(&decoder);
    return found;
}

bool x86_rule_from_code(struct str code, size_t at, bool is_caller, struct unwind_rule *rule)
{
    return scan_code(code, at + is_caller, is_caller, ANY_RETURN, rule);
}

bool x86_rule_from_stub(struct str code, size_t at, bool is_caller, struct unwind_rule *rule)
{
    return scan_code(code, at + is_caller, is_caller, ANY_EXIT, rule);
}

bool x86_rule_from_entry(struct str function, size_t at, bool is_caller, struct unwind_rule *rule)
{
    return scan_code(function, 0, false, at + is_caller, rule);
}

#endif
