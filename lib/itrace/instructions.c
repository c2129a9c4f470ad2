#include "built_in.h"
#if HAS_INTEL_PT

#include "itrace/instructions.h"

#include "base/cursor.h"
#include "base/memory.h"
#include "samples/branch.h"

enum {
    CACHE_SIZE = 1 << 18,
    STUB_ADDRESS = 0x1000,
    STUB_SIZE = 64,
};

enum opcode {
    OPCODE_ESCAPE = 0x0f,
    OPCODE_INT3 = 0xcc,
    OPCODE_IRET = 0xcf,
    OPCODE_INDIRECT = 0xff,
};
/* The legacy prefixes, then REX. */
#define PREFIXES "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3@ABCDEFGHIJKLMNO"

/*
 * libipt decodes instructions only along a trace. So each mode has a stub of one, which says no
 * more than that code runs at STUB_ADDRESS, and the bytes in question are shown there.
 */
struct stub {
    uint8_t trace[STUB_SIZE];
    struct pt_insn_decoder *decoder;
};

struct instructions {
    struct stub stubs[ptem_64bit + 1];
    struct str code;
    /* By address. An entry is checked against the bytes, so none is ever out of date. */
    struct instruction cache[CACHE_SIZE];
};

static int read_code(uint8_t *into, size_t size, const struct pt_asid *asid, uint64_t address,
                     void *context)
{
    (void)asid;
    struct str code = str_skip(((struct instructions *)context)->code, address - STUB_ADDRESS);
    code = str_head(code, size);
    if (!code.len)
        return -pte_nomap;
    memcpy(into, code.ptr, code.len);
    return (int)code.len;
}

static void stub_init(struct stub *stub, enum pt_exec_mode mode, struct instructions *instructions)
{
    const struct pt_packet packets[] = {
        {.type = ppt_psb},
        {.type = ppt_mode, .payload.mode = {pt_mol_exec, {.exec = pt_set_exec_mode(mode)}}},
        {.type = ppt_fup, .payload.ip = {pt_ipc_sext_48, STUB_ADDRESS}},
        {.type = ppt_psbend},
        {.type = ppt_tnt_8, .payload.tnt = {.bit_size = 1}},
    };
    struct pt_config config = {
        .size = sizeof config, .begin = stub->trace, .end = stub->trace + sizeof stub->trace};
    struct pt_encoder *encoder = pt_alloc_encoder(&config);
    stub->decoder = pt_insn_alloc_decoder(&config);
    if (!encoder || !stub->decoder)
        out_of_memory();
    for (size_t i = 0; i < COUNT_OF(packets); i++)
        pt_enc_next(encoder, &packets[i]);
    pt_free_encoder(encoder);
    pt_image_set_callback(pt_insn_get_image(stub->decoder), read_code, instructions);
}

struct instructions *instructions_create(void)
{
    struct instructions *instructions = memory_new(struct instructions);
    for (enum pt_exec_mode mode = ptem_16bit; mode <= ptem_64bit; mode++)
        stub_init(&instructions->stubs[mode], mode, instructions);
    return instructions;
}

void instructions_destroy(struct instructions *instructions)
{
    for (size_t i = 0; instructions && i < COUNT_OF(instructions->stubs); i++)
        pt_insn_free_decoder(instructions->stubs[i].decoder);
    free(instructions);
}

static unsigned flags_of(enum pt_insn_class class, uint8_t opcode)
{
    bool is_interrupt = opcode >= OPCODE_INT3 && opcode <= OPCODE_IRET;
    unsigned far_kind = opcode == OPCODE_ESCAPE ? BRANCH_SYSCALL
                        : is_interrupt          ? BRANCH_INTERRUPT
                                                : 0;
    switch (class) {
    case ptic_call:
    case ptic_far_call:
        return BRANCH_TAKEN | BRANCH_CALL | far_kind;
    case ptic_return:
    case ptic_far_return:
        return BRANCH_TAKEN | BRANCH_RETURN | far_kind;
    case ptic_jump:
    case ptic_far_jump:
        return BRANCH_TAKEN;
    case ptic_cond_jump:
        return BRANCH_TAKEN | BRANCH_CONDITIONAL;
    default:
        return 0;
    }
}

/* `rest` is all of a direct branch that follows its opcode. */
static int32_t displacement_in(struct str rest)
{
    struct cursor cursor = cursor_over(rest);
    int8_t byte;
    int16_t word;
    if (rest.len == sizeof byte) {
        cursor_copy(&cursor, &byte, sizeof byte);
        return byte;
    }
    if (rest.len == sizeof word) {
        cursor_copy(&cursor, &word, sizeof word);
        return word;
    }
    return (int32_t)cursor_u32(&cursor);
}

static void describe(struct instruction *instruction, const struct pt_insn *insn)
{
    struct str rest = {(const char *)insn->raw, insn->size};
    while (rest.len > 1 && char_is_one_of(rest.ptr[0], PREFIXES))
        rest = str_skip(rest, 1);
    uint8_t opcode = (uint8_t)rest.ptr[0];
    enum pt_insn_class class = insn->iclass;
    *instruction = (struct instruction){
        .size = insn->size,
        .mode = (uint8_t)insn->mode,
        .is_direct = class == ptic_cond_jump ||
                     ((class == ptic_call || class == ptic_jump) && opcode != OPCODE_INDIRECT),
        .is_near = class == ptic_call || class == ptic_return,
        .flags = (uint16_t)flags_of(class, opcode),
    };
    memcpy(instruction->bytes, insn->raw, insn->size);
    if (instruction->is_direct)
        instruction->displacement = displacement_in(str_skip(rest, 1U + (opcode == OPCODE_ESCAPE)));
}

const struct instruction *instructions_decode(struct instructions *instructions, struct str code,
                                              enum pt_exec_mode mode)
{
    struct instruction *cached = &instructions->cache[(uintptr_t)code.ptr % CACHE_SIZE];
    if (cached->mode == mode && cached->size &&
        str_starts(code, (struct str){(const char *)cached->bytes, cached->size}))
        return cached;

    struct pt_insn_decoder *decoder = instructions->stubs[mode].decoder;
    struct pt_insn insn = {0};
    struct pt_event event;
    instructions->code = code;
    int status = decoder ? pt_insn_sync_set(decoder, 0) : -pte_bad_insn;
    while (status >= 0 && status & pts_event_pending)
        status = pt_insn_event(decoder, &event, sizeof event);
    /* It fails where the stub cannot say how to go on, but by then the instruction is known. */
    if (status >= 0)
        pt_insn_next(decoder, &insn, sizeof insn);
    if (insn.iclass == ptic_error || !insn.size)
        return NULL;
    describe(cached, &insn);
    return cached;
}

#endif
