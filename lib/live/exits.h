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

enum way_kind {
    WAY_CERTAIN,  /* a return, or a jump to another function */
    WAY_INDIRECT, /* a jump through a pointer, which may also be a computed goto */
    WAY_LOOP,     /* no way out after all, but a jump back to the entry */
};

struct way_out {
    uint64_t address;
    enum way_kind kind;
    int condition; /* of an x86 jump, as the low four bits of its opcode; or ALWAYS */
};

struct exits {
    uint64_t entry; /* the first instruction that the kernel can probe */
    ARRAY(struct way_out) ways;
};

/* `found` starts zeroed. False if some instruction could not be decoded, so some may be missing. */
bool exits_find(unsigned elf_machine, const struct code_part *parts, size_t part_count,
                struct exits *found);
