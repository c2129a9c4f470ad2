#include "probe/function_exits.h"

#include "base/cursor.h"
#include "built_in.h"
#include "probe/avx_length.h"

#include <elf.h>

#if HAS_CAPSTONE
#include <capstone/capstone.h>
#endif

#define REFUSED_PREFIXES "\xf0\x26\x2e\x36\x3e"
#define OTHER_PREFIXES "\x64\x65\x66\x67\xf2\xf3"

/* From the load of a jump table's entry to the jump, at most this many instructions. */
enum {
    SWITCH_REACH = 4,
    PREFIX_NOTRACK = 0x3e
};

struct function_code {
    const struct code_part *parts;
    size_t part_count;
    struct function_exits *found;
};

static void note_exit(const struct function_code *function, uint64_t address, enum exit_kind kind,
                      int condition)
{
    array_push(&function->found->all, (struct function_exit){address, kind, condition});
}

static bool leads_to_entry(const struct function_code *function, uint64_t target)
{
    return target >= function->parts[0].address && target <= function->found->entry;
}

static void note_jump(const struct function_code *function, uint64_t address, uint64_t target,
                      int condition)
{
    bool stays = false;
    for (size_t i = 0; i < function->part_count; i++)
        stays |= target - function->parts[i].address < function->parts[i].bytes.len;
    if (leads_to_entry(function, target))
        note_exit(function, address, EXIT_LOOP, condition);
    else if (!stays)
        note_exit(function, address, EXIT_CERTAIN, condition);
}

#if HAS_CAPSTONE

static int condition_of(const cs_insn *instruction)
{
    const uint8_t *opcode = instruction->detail->x86.opcode;
    if (instruction->id == X86_INS_JMP)
        return ALWAYS;
    return (opcode[0] == 0x0f ? opcode[1] : opcode[0]) & 0x0f;
}

/* `since_table` counts the instructions since one that looks like the load from a jump table. */
static void take_x86_instruction(const struct function_code *function, csh handle,
                                 const cs_insn *instruction, size_t *since_table)
{
    const cs_x86 *detail = &instruction->detail->x86;
    const cs_x86_op *target = detail->operands;
    unsigned id = instruction->id;
    bool indexes = detail->op_count == 2 && target[1].type == X86_OP_MEM &&
                   target[1].mem.index != X86_REG_INVALID;
    *since_table =
        indexes && (id == X86_INS_MOVSXD || (id == X86_INS_MOV && target[1].mem.scale == 4))
            ? 0
            : *since_table + 1;

    if (id == X86_INS_RET) {
        note_exit(function, instruction->address, EXIT_CERTAIN, ALWAYS);
    } else if (!cs_insn_group(handle, instruction, CS_GRP_JUMP) || id == X86_INS_JRCXZ ||
               id == X86_INS_JECXZ) {
        return;
    } else if (target->type == X86_OP_IMM) {
        note_jump(function, instruction->address, (uint64_t)target->imm, condition_of(instruction));
    } else {
        bool is_absolute_table = target->type == X86_OP_MEM &&
                                 target->mem.base == X86_REG_INVALID &&
                                 target->mem.index != X86_REG_INVALID;
        bool is_switch = instruction->bytes[0] == PREFIX_NOTRACK || is_absolute_table ||
                         (target->type == X86_OP_REG && *since_table <= SWITCH_REACH);
        if (!is_switch)
            note_exit(function, instruction->address, EXIT_INDIRECT, ALWAYS);
    }
}

/* It refuses EVEX, lock, and the segments that 64-bit code ignores, and may not say so. */
static bool kernel_can_probe(struct str instruction)
{
    for (size_t i = 0; i < instruction.len; i++) {
        char byte = instruction.ptr[i];
        if (byte == PREFIX_EVEX || char_is_one_of(byte, REFUSED_PREFIXES))
            return false;
        if (!char_is_one_of(byte, OTHER_PREFIXES))
            break;
    }
    return true;
}

static bool find_in_x86(const struct function_code *function, struct code_part part)
{
    csh handle;
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &handle) != CS_ERR_OK)
        return false;
    cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    cs_insn *instruction = cs_malloc(handle);
    if (!instruction)
        out_of_memory();
    size_t since_table = SWITCH_REACH;
    while (part.bytes.len) {
        size_t length = avx_length(part.bytes);
        struct code_part rest = part;
        const uint8_t *bytes = (const uint8_t *)part.bytes.ptr;
        if (!length) {
            if (!cs_disasm_iter(handle, &bytes, &rest.bytes.len, &rest.address, instruction))
                break;
            take_x86_instruction(function, handle, instruction, &since_table);
            length = instruction->size;
        }
        if (part.address == function->found->entry && length < part.bytes.len &&
            !kernel_can_probe(part.bytes))
            function->found->entry += length;
        part = (struct code_part){part.address + length, str_skip(part.bytes, length)};
    }
    cs_free(instruction, 1);
    cs_close(&handle);
    return part.bytes.len == 0;
}

#else

static bool find_in_x86(const struct function_code *function, struct code_part part)
{
    (void)function, (void)part;
    return false;
}

#endif

/* The target of an aarch64 branch, whose distance in instructions is `width` bits from `lowest`. */
static uint64_t branch_target(uint64_t address, uint32_t instruction, int lowest, int width)
{
    const int word_bits = 32;
    int64_t distance =
        (int32_t)(instruction << (word_bits - lowest - width)) >> (word_bits - width);
    return address + (uint64_t)distance * sizeof instruction;
}

static void take_aarch64_instruction(const struct function_code *function, uint64_t address,
                                     uint32_t instruction)
{
    bool is_ret = (instruction & 0xfffff000) == 0xd65f0000;
    /* Compilers make tail calls through these under branch protection, and often otherwise. */
    bool is_br_x16_or_x17 = (instruction & 0xffffffdf) == 0xd61f0200;
    bool is_b = (instruction & 0xfc000000) == 0x14000000;
    bool is_b_cond = (instruction & 0xff000000) == 0x54000000;
    bool is_cbz = (instruction & 0x7e000000) == 0x34000000;
    bool is_tbz = (instruction & 0x7e000000) == 0x36000000;
    if (is_ret || is_br_x16_or_x17)
        note_exit(function, address, EXIT_CERTAIN, ALWAYS);
    else if (is_b)
        note_jump(function, address, branch_target(address, instruction, 0, 26), ALWAYS);
    /* Announcing a loop that is then not taken does no harm. */
    else if ((is_b_cond || is_cbz || is_tbz) &&
             leads_to_entry(function, branch_target(address, instruction, 5, is_tbz ? 14 : 19)))
        note_exit(function, address, EXIT_LOOP, ALWAYS);
}

static bool find_in_aarch64(const struct function_code *function, struct code_part part)
{
    for (struct cursor cursor = cursor_over(part.bytes); cursor.rest.len;
         part.address += sizeof(uint32_t))
        take_aarch64_instruction(function, part.address, cursor_u32(&cursor));
    return true;
}

bool function_exits_find(unsigned elf_machine, const struct code_part *parts, size_t part_count,
                         struct function_exits *found)
{
    struct function_code function = {parts, part_count, found};
    bool decoded = true;
    found->entry = parts[0].address;
    for (size_t i = 0; i < part_count; i++)
        decoded &= (elf_machine == EM_AARCH64 ? find_in_aarch64 : find_in_x86)(&function, parts[i]);
    return decoded;
}
