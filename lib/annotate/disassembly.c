#include "annotate/disassembly.h"

#include "base/buffer.h"
#include "built_in.h"
#include "probe/avx_length.h"

#if HAS_CAPSTONE

#include <capstone/capstone.h>
#include <elf.h>
#include <inttypes.h>
#include <sys/param.h>

enum {
    MNEMONIC_WIDTH = 7,
    MODRM_REGISTER = 0xc0,
    AARCH64_INSTRUCTION_SIZE = 4
};

struct decoder {
    unsigned machine;
    csh handle;
    cs_insn *decoded;
    struct buffer text;
};

static void describe_x86(const struct decoder *decoder, struct instruction *instruction)
{
    const cs_insn *decoded = decoder->decoded;
    const cs_x86 *detail = &decoded->detail->x86;
    instruction->is_call = decoded->id == X86_INS_CALL;
    instruction->is_system_call = decoded->id == X86_INS_SYSCALL || decoded->id == X86_INS_INT;
    bool branches = instruction->is_call || cs_insn_group(decoder->handle, decoded, CS_GRP_JUMP);
    for (const cs_x86_op *each = detail->operands; each < detail->operands + detail->op_count;
         each++) {
        if (each->type == X86_OP_IMM && branches && detail->op_count == 1) {
            instruction->target_kind = TARGET_CODE;
            instruction->target = (uint64_t)each->imm;
        } else if (each->type == X86_OP_MEM && each->mem.base == X86_REG_RIP) {
            instruction->target_kind = TARGET_DATA;
            instruction->target = decoded->address + decoded->size + (uint64_t)each->mem.disp;
        }
    }
}

static void describe_aarch64(const struct decoder *decoder, struct instruction *instruction)
{
    const cs_arm64 *detail = &decoder->decoded->detail->arm64;
    unsigned id = decoder->decoded->id;
    instruction->is_call = id == ARM64_INS_BL || id == ARM64_INS_BLR;
    instruction->is_system_call = id == ARM64_INS_SVC;
    bool has_target = id == ARM64_INS_B || id == ARM64_INS_BL || id == ARM64_INS_CBZ ||
                      id == ARM64_INS_CBNZ || id == ARM64_INS_TBZ || id == ARM64_INS_TBNZ;
    if (has_target && detail->op_count) {
        instruction->target_kind = TARGET_CODE;
        instruction->target = (uint64_t)detail->operands[detail->op_count - 1].imm;
    }
}

static void add_decoded(struct decoder *decoder, struct instruction *instruction)
{
    (decoder->machine == EM_AARCH64 ? describe_aarch64 : describe_x86)(decoder, instruction);
    struct str operands = str_from(decoder->decoded->op_str);
    if (instruction->target_kind == TARGET_CODE)
        str_drop_word(&operands);
    operands = str_trim(operands);
    buffer_printf(&decoder->text, "%-*s %.*s", MNEMONIC_WIDTH, decoder->decoded->mnemonic,
                  STR_ARG(operands));
    /* Spelt as the column of addresses has it, so that a search finds it there. */
    if (instruction->target_kind == TARGET_CODE)
        buffer_printf(&decoder->text, "%s%" PRIx64, operands.len ? " " : "", instruction->target);
}

static void add_bytes(struct buffer *out, struct str bytes)
{
    buffer_printf(out, "%-*s", MNEMONIC_WIDTH, ".byte");
    for (size_t i = 0; i < bytes.len; i++)
        buffer_printf(out, "%s 0x%02x", i ? "," : "", (uint8_t)bytes.ptr[i]);
}

/* 0 if it takes decoding to tell. */
static size_t known_size(unsigned machine, struct str code)
{
    if (machine == EM_AARCH64)
        return MIN(code.len, AARCH64_INSTRUCTION_SIZE);
    /* 0f 01 with a register for its operand is a family that keeps growing: rdpkru, serialize. */
    if (str_starts(code, STR("\x0f\x01")) && code.len > 2 && (uint8_t)code.ptr[2] >= MODRM_REGISTER)
        return 3;
    return machine == EM_X86_64 ? avx_length(code) : 0;
}

/* Beside %ymm16 and up, Capstone 4 takes a general index register for a vector one. */
static bool is_misread(const struct decoder *decoder)
{
    const cs_insn *decoded = decoder->decoded;
    if (decoder->machine != EM_X86_64 || strstr(decoded->mnemonic, "gather") ||
        strstr(decoded->mnemonic, "scatter"))
        return false;
    const cs_x86 *detail = &decoded->detail->x86;
    for (size_t i = 0; i < detail->op_count; i++) {
        const cs_x86_op *operand = &detail->operands[i];
        if (operand->type == X86_OP_MEM && operand->mem.index >= X86_REG_XMM0 &&
            operand->mem.index <= X86_REG_ZMM31)
            return true;
    }
    return false;
}

static struct instruction decode(struct decoder *decoder, struct str code, uint64_t address)
{
    struct instruction instruction = {address, known_size(decoder->machine, code)};
    const uint8_t *bytes = (const uint8_t *)code.ptr;
    size_t left = code.len;
    decoder->text.len = 0;
    if (cs_disasm_iter(decoder->handle, &bytes, &left, &address, decoder->decoded) &&
        (!instruction.size || instruction.size == decoder->decoded->size) && !is_misread(decoder)) {
        instruction.size = decoder->decoded->size;
        add_decoded(decoder, &instruction);
    } else {
        instruction.is_guess = !instruction.size;
        instruction.size = MAX(instruction.size, 1);
        add_bytes(&decoder->text, str_head(code, instruction.size));
    }
    return instruction;
}

static bool open_capstone(unsigned machine, csh *handle)
{
    if (machine == EM_AARCH64)
        return cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, handle) == CS_ERR_OK;
    if ((machine != EM_X86_64 && machine != EM_386) ||
        cs_open(CS_ARCH_X86, machine == EM_386 ? CS_MODE_32 : CS_MODE_64, handle) != CS_ERR_OK)
        return false;
    cs_option(*handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    return true;
}

bool disassemble(unsigned elf_machine, struct str code, uint64_t address, struct arena *texts,
                 instructions *out)
{
    struct decoder decoder = {elf_machine};
    if (!open_capstone(elf_machine, &decoder.handle))
        return false;
    cs_option(decoder.handle, CS_OPT_DETAIL, CS_OPT_ON);
    decoder.decoded = cs_malloc(decoder.handle);
    if (!decoder.decoded)
        out_of_memory();
    while (code.len) {
        struct instruction instruction = decode(&decoder, code, address);
        instruction.text = arena_copy(texts, str_trim(buffer_str(&decoder.text)));
        array_push(out, instruction);
        code = str_skip(code, instruction.size);
        address += instruction.size;
    }
    buffer_deinit(&decoder.text);
    cs_free(decoder.decoded, 1);
    cs_close(&decoder.handle);
    return true;
}

#else

bool disassemble(unsigned elf_machine, struct str code, uint64_t address, struct arena *texts,
                 instructions *out)
{
    (void)elf_machine, (void)code, (void)address, (void)texts, (void)out;
    return false;
}

#endif
