/*
 * The instructions by which a function is left: its returns and its tail jumps. Probing those, and
 * not the return address as the kernel's return probes do, lets exceptions pass through it.
 */
#pragma once

#include "base/array.h"
#include "base/str.h"

/* A function is its main part, and perhaps a part that the compiler moved away as cold. */
struct code_part {
    uint64_t address;
    struct str bytes;
};

#define ALWAYS (-1)

enum exit_kind {
    EXIT_CERTAIN,  /* a return, or a jump to another function */
    EXIT_INDIRECT, /* a jump through a pointer, which may also be a computed goto */
    EXIT_LOOP,     /* no exit after all, but a jump back to the entry */
};

struct function_exit {
    uint64_t address;
    enum exit_kind kind;
    int condition; /* of an x86 jump, as the low four bits of its opcode; or ALWAYS */
};

struct function_exits {
    uint64_t entry; /* the first instruction that the kernel can probe */
    ARRAY(struct function_exit) all;
};

/* `found` starts zeroed. False if some instruction could not be decoded, so some may be missing. */
bool function_exits_find(unsigned elf_machine, const struct code_part *parts, size_t part_count,
                         struct function_exits *found);
