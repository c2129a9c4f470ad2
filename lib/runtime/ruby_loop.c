#include "runtime/ruby_loop.h"

#include "base/cursor.h"
#include "symbol/fde_ranges.h"
#include "symbol/plt.h"

/* vm_exec_core() has some 20 KiB, and all else that is called near it has under 4. */
#define SMALLEST_BODY (8 * KIB)
/* Only this much of a function is searched for calls. */
#define LONGEST_CALLER (16 * KIB)

enum {
    MOST_CALLEES = 64,
    X86_CALL = 0xe8,
    X86_JUMP = 0xe9,
    X86_BRANCH_SIZE = 5,
    /* B and BL, which differ in the top bit. The rest is a distance in instructions. */
    ARM_BRANCH = 0x14000000,
    ARM_BRANCH_MASK = 0x7c000000,
    ARM_OPCODE_BITS = 6,
    ARM_INSTRUCTION_SIZE = 4
};

struct code {
    const struct elf_file *file;
    struct symtab functions;
};

struct callees {
    const struct symbol *items[MOST_CALLEES];
    size_t count;
};

/* Where a call or jump at that address would lead; 0 if the bytes there are not one. */
static uint64_t branch_target(const struct elf_file *file, uint64_t address)
{
    struct cursor cursor = cursor_over(elf_file_bytes_at(file, address));
    if (file->header.e_machine == EM_AARCH64) {
        uint32_t instruction = cursor_u32(&cursor);
        int64_t distance = (int32_t)(instruction << ARM_OPCODE_BITS) / (1 << ARM_OPCODE_BITS);
        bool is_branch =
            address % ARM_INSTRUCTION_SIZE == 0 && (instruction & ARM_BRANCH_MASK) == ARM_BRANCH;
        return is_branch ? address + (uint64_t)(distance * ARM_INSTRUCTION_SIZE) : 0;
    }
    uint8_t opcode;
    cursor_copy(&cursor, &opcode, sizeof opcode);
    int64_t distance = (int32_t)cursor_u32(&cursor);
    bool is_branch = opcode == X86_CALL || opcode == X86_JUMP;
    return is_branch ? address + X86_BRANCH_SIZE + (uint64_t)distance : 0;
}

/* Bytes that only look like a branch hardly ever lead to the very start of a function. */
static struct callees find_callees(const struct code *code, const struct symbol *caller)
{
    struct callees callees = {0};
    for (uint64_t at = caller->start; at < caller->end && at - caller->start < LONGEST_CALLER;
         at++) {
        uint64_t target = branch_target(code->file, at);
        const struct symbol *callee = target ? symtab_find(&code->functions, target) : NULL;
        if (callee && callee->start == target && callees.count < MOST_CALLEES)
            callees.items[callees.count++] = callee;
    }
    return callees;
}

/* If that function calls one that is large enough to be the body, it is the loop. */
static bool try_as_loop(struct interpreter *interpreter, const struct code *code,
                        const struct symbol *function)
{
    struct callees callees = find_callees(code, function);
    for (size_t i = 0; i < callees.count; i++) {
        const struct symbol *callee = callees.items[i];
        if (callee->end - callee->start >= SMALLEST_BODY &&
            !plt_contains(code->file, callee->start)) {
            interpreter->loop_start = function->start;
            interpreter->loop_end = function->end;
            interpreter->dispatch_start = callee->start;
            interpreter->dispatch_end = callee->end;
            return true;
        }
    }
    return false;
}

/* Before 3.3 the loop is exported. rb_iseq_eval(), which always is, ends by calling it. */
static bool search_code(struct interpreter *interpreter, const struct code *code,
                        uint64_t iseq_eval)
{
    GElf_Sym symbol;
    bool is_exported = elf_file_find_symbol(code->file, SHT_DYNSYM, "rb_vm_exec", &symbol);
    const struct symbol *function =
        symtab_find(&code->functions, is_exported ? symbol.st_value : iseq_eval);
    if (!function)
        return false;
    if (is_exported)
        return try_as_loop(interpreter, code, function);
    struct callees callees = find_callees(code, function);
    for (size_t i = 0; i < callees.count; i++)
        if (try_as_loop(interpreter, code, callees.items[i]))
            return true;
    return false;
}

bool ruby_find_loop(struct interpreter *interpreter, const struct elf_file *file,
                    uint64_t iseq_eval)
{
    struct code code = {file};
    fde_ranges_add(&code.functions, file);
    symtab_finish(&code.functions);
    bool is_found = search_code(interpreter, &code, iseq_eval);
    symtab_deinit(&code.functions);
    /* With symbols, the two are known by their names. */
    return is_found || elf_file_section(file, ".symtab", NULL);
}
