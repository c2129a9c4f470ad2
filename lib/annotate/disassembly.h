/* Machine code as text: x86 in AT&T's syntax, as perf has it, and aarch64. */
#pragma once

#include "base/arena.h"
#include "base/array.h"

struct instruction {
    uint64_t address;
    size_t size;
    struct str text;
    enum {
        TARGET_NONE,
        TARGET_CODE, /* of a jump or call, and the end of `text` */
        TARGET_DATA, /* of an operand that is relative to the instruction's own address */
    } target_kind;
    uint64_t target;
    bool is_call, is_system_call;
    bool is_guess; /* even its length is unknown, so those after it may be out of step */
};

typedef ARRAY(struct instruction) instructions;

/*
 * Appends instructions that cover all of `code`; what cannot be decoded is given as bytes. False
 * for an unknown machine, and in a build without Capstone.
 */
bool disassemble(unsigned elf_machine, struct str code, uint64_t address, struct arena *texts,
                 instructions *out);
