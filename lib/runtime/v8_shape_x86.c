#include "base/array.h"
#include "base/table.h"
#include "built_in.h"
#include "runtime/v8_shape.h"

#if HAS_CAPSTONE

#include "unwind/x86_decoder.h"

enum {
    WORD = 8
};

/*
 * Arguments lie above the return address. To add or drop some, V8 pops that into a register, moves
 * the stack pointer and pushes it again.
 */
struct path {
    uint64_t at;
    int64_t sp, highest_sp; /* from its value at the start */
    bool is_sp_lost;
    bool has_just_added; /* one register to another */
    unsigned popped;     /* the register of the first pop, or 0 */
    struct place popped_from;
    unsigned pushed; /* the register on top of the stack, or 0 */
};

struct v8_x86_decoder {
    struct x86_decoder capstone;
};

struct scan {
    csh handle;
    cs_insn *instruction;
    struct str code;
    ARRAY(struct path) pending;
    struct table seen;
    struct v8_shape shape;
};

enum outcome {
    GOES_ON,
    DEAD_END,
    DECIDED
};

static struct place place_of_register(unsigned name)
{
    static const unsigned in_dwarf_order[] = {X86_REG_RAX, X86_REG_RDX, X86_REG_RCX, X86_REG_RBX,
                                              X86_REG_RSI, X86_REG_RDI, X86_REG_RBP, X86_REG_RSP,
                                              X86_REG_R8,  X86_REG_R9,  X86_REG_R10, X86_REG_R11,
                                              X86_REG_R12, X86_REG_R13, X86_REG_R14, X86_REG_R15};
    for (size_t i = 0; i < COUNT_OF(in_dwarf_order); i++)
        if (in_dwarf_order[i] == name)
            return (struct place){(int32_t)i, PLACE_REGISTER};
    return (struct place){0, PLACE_LOST};
}

/* Where what is now on top of the stack was at the start. */
static struct place place_of_top(const struct path *path)
{
    if (path->pushed)
        return path->pushed == path->popped ? path->popped_from : place_of_register(path->pushed);
    bool is_untouched = !path->is_sp_lost && path->sp == path->highest_sp && path->sp <= INT16_MAX;
    return is_untouched ? (struct place){(int32_t)path->sp, PLACE_SP}
                        : (struct place){0, PLACE_LOST};
}

/* Another path may yet say where the return address is. */
static enum outcome end_frameless(struct scan *scan, const struct path *path)
{
    scan->shape = (struct v8_shape){true, place_of_top(path)};
    return scan->shape.return_address.base == PLACE_LOST ? DEAD_END : DECIDED;
}

static enum outcome end_framed(const struct scan *scan)
{
    return scan->shape.is_frameless ? DEAD_END : DECIDED;
}

static void move_sp(struct path *path, int64_t distance)
{
    path->sp += distance;
    path->highest_sp = path->sp > path->highest_sp ? path->sp : path->highest_sp;
    path->pushed = 0;
}

static unsigned register_of(const cs_x86 *detail, size_t operand)
{
    return operand < detail->op_count && detail->operands[operand].type == X86_OP_REG
               ? detail->operands[operand].reg
               : 0;
}

static enum outcome jump(struct scan *scan, struct path *path)
{
    const cs_x86_op *target = scan->instruction->detail->x86.operands;
    bool is_conditional = scan->instruction->id != X86_INS_JMP;
    if (target->type != X86_OP_IMM) {
        bool is_switch = target->type == X86_OP_MEM ? target->mem.index != X86_REG_INVALID
                                                    : path->has_just_added;
        return is_switch ? DEAD_END : end_frameless(scan, path);
    }
    if ((uint64_t)target->imm >= scan->code.len)
        return is_conditional ? GOES_ON : end_frameless(scan, path);
    struct path taken = *path;
    taken.at = (uint64_t)target->imm;
    array_push(&scan->pending, taken);
    return is_conditional ? GOES_ON : DEAD_END;
}

static void execute(struct path *path, unsigned id, const cs_x86 *detail)
{
    unsigned target = register_of(detail, 0);
    const cs_x86_op *source = &detail->operands[1];
    if (id == X86_INS_PUSH) {
        move_sp(path, -WORD);
        path->pushed = target;
    } else if (id == X86_INS_POP) {
        if (!path->popped) {
            path->popped = target;
            path->popped_from = place_of_top(path);
        }
        move_sp(path, WORD);
    } else if (target == X86_REG_RSP && id != X86_INS_CMP && id != X86_INS_TEST) {
        bool is_known = (id == X86_INS_ADD || id == X86_INS_SUB) && source->type == X86_OP_IMM;
        path->is_sp_lost |= !is_known;
        move_sp(path, !is_known ? 0 : id == X86_INS_ADD ? source->imm : -source->imm);
    }
    path->has_just_added = id == X86_INS_ADD && register_of(detail, 1);
}

/* Before a tail call, rbp is loaded and sp moved on its own. */
static bool takes_frame_down(unsigned id, unsigned target, unsigned source)
{
    return id == X86_INS_LEAVE || (id == X86_INS_POP && target == X86_REG_RBP) ||
           (id == X86_INS_MOV &&
            (target == X86_REG_RBP || (target == X86_REG_RSP && source == X86_REG_RBP)));
}

static enum outcome follow(struct scan *scan, struct path *path)
{
    const cs_x86 *detail = &scan->instruction->detail->x86;
    unsigned id = scan->instruction->id;
    unsigned target = register_of(detail, 0), source = register_of(detail, 1);
    if (id == X86_INS_INT3 || id == X86_INS_UD2)
        return DEAD_END;
    if (id == X86_INS_RET || (id == X86_INS_PUSH && target == X86_REG_RBP))
        return end_frameless(scan, path);
    if (id == X86_INS_MOV && target == X86_REG_RBP && source == X86_REG_RSP) {
        move_sp(path, WORD);
        return end_frameless(scan, path);
    }
    if (id == X86_INS_CALL || takes_frame_down(id, target, source))
        return end_framed(scan);
    if (cs_insn_group(scan->handle, scan->instruction, CS_GRP_JUMP))
        return jump(scan, path);
    execute(path, id, detail);
    return GOES_ON;
}

static enum outcome follow_path(struct scan *scan, struct path path)
{
    enum outcome outcome = GOES_ON;
    while (outcome == GOES_ON) {
        struct str rest = str_skip(scan->code, path.at);
        const uint8_t *bytes = (const uint8_t *)rest.ptr;
        if (!rest.len || table_get(&scan->seen, path.at).number ||
            scan->seen.count >= V8_MOST_SCANNED_INSTRUCTIONS)
            return DEAD_END;
        table_add(&scan->seen, path.at, TABLE_NUMBER(true));
        outcome = cs_disasm_iter(scan->handle, &bytes, &rest.len, &path.at, scan->instruction)
                      ? follow(scan, &path)
                      : DEAD_END;
    }
    return outcome;
}

struct v8_x86_decoder *v8_x86_decoder_create(void)
{
    struct v8_x86_decoder *decoder = memory_new(struct v8_x86_decoder);
    decoder->capstone = x86_decoder_open(true);
    return decoder;
}

void v8_x86_decoder_destroy(struct v8_x86_decoder *decoder)
{
    if (decoder)
        x86_decoder_close(&decoder->capstone);
    free(decoder);
}

struct v8_shape v8_x86_shape(struct v8_x86_decoder *decoder, struct str code, size_t at)
{
    struct scan scan = {decoder->capstone.handle, decoder->capstone.instruction, code};
    array_push(&scan.pending, (struct path){.at = at});
    enum outcome outcome = DEAD_END;
    while (scan.instruction && outcome == DEAD_END && scan.pending.count)
        outcome = follow_path(&scan, scan.pending.items[--scan.pending.count]);
    array_deinit(&scan.pending);
    table_deinit(&scan.seen);
    return scan.shape;
}

#else

/* No V8 for x86 is read, then: see runtimes_find_vm(). */

struct v8_x86_decoder *v8_x86_decoder_create(void)
{
    return NULL;
}

void v8_x86_decoder_destroy(struct v8_x86_decoder *decoder)
{
    (void)decoder;
}

struct v8_shape v8_x86_shape(struct v8_x86_decoder *decoder, struct str code, size_t at)
{
    (void)decoder, (void)code, (void)at;
    return (struct v8_shape){0};
}

#endif

/* mov %rbp,%rsp; pop %rbp */
bool v8_x86_has_epilogue(struct str code)
{
    return str_find(code, STR("\x48\x8b\xe5\x5d"));
}
