/*
 * A rule for aarch64 code that has no CFI, as the kernel's vdso has none. It follows the
 * instructions to a return, keeping track of sp, x29 and x30, and gives up on any path where it
 * loses track. A call loses x30, so running on past one that never returns finds no rule.
 */
#pragma once

#include "base/cursor.h"
#include "unwind/rule.h"

enum {
    AARCH64_FP = 29,
    AARCH64_LR = 30,
    AARCH64_SP = 31,
    AARCH64_INSTRUCTION_SIZE = 4
};

/* 0, which is not an instruction, past the end. */
static inline uint32_t aarch64_instruction_at(struct str code, size_t at)
{
    struct cursor cursor = cursor_over(str_skip(code, at));
    return cursor_u32(&cursor);
}

/* bl, or blr with or without authentication. */
static inline bool aarch64_is_call(uint32_t instruction)
{
    return (instruction & 0xfc000000) == 0x94000000 || (instruction & 0xfefff000) == 0xd63f0000;
}

/* As struct cpu's rule_from_code. */
bool aarch64_scan(struct str code, size_t at, bool is_caller, struct unwind_rule *rule);
