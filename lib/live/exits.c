#include "live/exits.h"

#include "base/cursor.h"

#include <capstone/capstone.h>
#include <elf.h>

/* From the load of a jump table's entry to the jump, at most this many instructions. */
enum {
    SWITCH_REACH = 4,
    PREFIX_NOTRACK = 0x3e
};

struct function_code {
    const struct code_part *parts;
    size_t part_count;
    ways_out *found;
};

static void note_jump(const struct function_code *function, uint64_t address, uint64_t target,
                      int condition)
{
    bool stays = false;
    for (size_t i = 0; i < function->part_count; i++)
        stays |= target - function->parts[i].address < function->parts[i].bytes.len;
    bool loops = target == function->parts[0].address;
    if (loops || !stays)
        array_push(function->found, (struct way_out){address, loops, condition});
}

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
        array_push(function->found, (struct way_out){instruction->address, false, ALWAYS});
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
            array_push(function->found, (struct way_out){instruction->address, false, ALWAYS});
    }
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
    const uint8_t *bytes = (const uint8_t *)part.bytes.ptr;
    size_t since_table = SWITCH_REACH;
    while (cs_disasm_iter(handle, &bytes, &part.bytes.len, &part.address, instruction))
        take_x86_instruction(function, handle, instruction, &since_table);
    cs_free(instruction, 1);
    cs_close(&handle);
    return part.bytes.len == 0;
}

/* Compilers make tail calls through x16 or x17 where branch protection is on, and often otherwise.
 */
static bool find_in_aarch64(const struct function_code *function, struct code_part part)
{
    for (struct cursor cursor = cursor_over(part.bytes); cursor.rest.len;
         part.address += sizeof(uint32_t)) {
        uint32_t instruction = cursor_u32(&cursor);
        bool is_return = (instruction & 0xfffff000) == 0xd65f0000;
        bool is_indirect_tail = (instruction & 0xffffffdf) == 0xd61f0200;
        if (is_return || is_indirect_tail)
            array_push(function->found, (struct way_out){part.address, false, ALWAYS});
        else if ((instruction & 0xfc000000) == 0x14000000)
            note_jump(function, part.address,
                      part.address + (uint64_t)(int64_t)((int32_t)(instruction << 6) >> 4), ALWAYS);
    }
    return true;
}

bool exits_find(unsigned elf_machine, const struct code_part *parts, size_t part_count,
                ways_out *found)
{
    struct function_code function = {parts, part_count, found};
    bool decoded = true;
    found->count = 0;
    for (size_t i = 0; i < part_count; i++)
        decoded &= (elf_machine == EM_AARCH64 ? find_in_aarch64 : find_in_x86)(&function, parts[i]);
    return decoded;
}
