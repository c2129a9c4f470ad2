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

struct way_out {
    uint64_t address;
    bool loops;    /* it is no way out after all, but a jump back to the function's start */
    int condition; /* of an x86 jump, as the low four bits of its opcode; or ALWAYS */
};

typedef ARRAY(struct way_out) ways_out;

/* Replaces `found`. False if some instruction could not be decoded, and so some may be missing. */
bool exits_find(unsigned elf_machine, const struct code_part *parts, size_t part_count,
                ways_out *found);
