#include "runtime/php_loop.h"

#include "base/cursor.h"
#include "symbol/fde_ranges.h"

/* A loop that is smaller than this calls each instruction, and a JIT's code too, as a function. */
#define SMALLEST_WITH_INSTRUCTIONS (4 * KIB)

enum {
    /* Bytes in the middle of instructions may look like jumps, but not this many to one place. */
    FEWEST_JUMPS = 8,
    /* A conditional jump on x86-64: 0x0f, then 0x80 plus the condition, then a distance. */
    JUMP_ESCAPE = 0x0f,
    JUMP_OPCODE = 0x80,
    JUMP_CONDITIONS = 16,
    JUMP_SIZE = 6
};

/* 0 unless the code starts with a conditional jump. */
static uint64_t target_of_jump(struct str code, uint64_t address)
{
    struct cursor cursor = cursor_over(code);
    uint8_t opcode[2];
    cursor_copy(&cursor, opcode, sizeof opcode);
    int64_t distance = (int32_t)cursor_u32(&cursor);
    bool is_jump = opcode[0] == JUMP_ESCAPE && (opcode[1] ^ JUMP_OPCODE) < JUMP_CONDITIONS;
    return is_jump && !cursor.overrun ? address + JUMP_SIZE + (uint64_t)distance : 0;
}

/*
 * gcc moves the loop's rare paths to a function of their own, which in a stripped file has no name.
 * It is the other function that the loop jumps into most.
 */
static void find_cold_part(struct interpreter *interpreter, const struct elf_file *file,
                           const GElf_Sym *loop)
{
    struct str code = str_head(elf_file_bytes_at(file, loop->st_value), loop->st_size);
    struct symtab functions = {0};
    fde_ranges_add(&functions, file);
    symtab_finish(&functions);
    size_t *jumps = memory_zeroed(functions.symbols.count, sizeof *jumps);
    size_t most = FEWEST_JUMPS - 1;
    for (size_t at = 0; at < code.len; at++) {
        uint64_t target = target_of_jump(str_skip(code, at), loop->st_value + at);
        const struct symbol *function =
            target && target - loop->st_value >= code.len ? symtab_find(&functions, target) : NULL;
        if (function && ++jumps[function - functions.symbols.items] > most) {
            most++;
            interpreter->loop_start = function->start;
            interpreter->loop_end = function->end;
        }
    }
    free(jumps);
    symtab_deinit(&functions);
}

void php_describe_loop(struct interpreter *interpreter, const struct elf_file *file,
                       const GElf_Sym *loop)
{
    if (loop->st_size < SMALLEST_WITH_INSTRUCTIONS)
        return;
    /* Far from the prologue and the epilogue. */
    interpreter->jit_frame_address = loop->st_value + loop->st_size / 2;
    if (file->header.e_machine == EM_X86_64)
        find_cold_part(interpreter, file, loop);
}
