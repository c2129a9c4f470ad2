/* The length of an x86 instruction and how it branches, from libipt and through a cache. */
#pragma once

#include "base/str.h"

#include <intel-pt.h>

struct instruction {
    uint8_t bytes[pt_max_insn_size];
    uint8_t size;
    uint8_t mode;   /* enum pt_exec_mode */
    bool is_direct; /* its target is `displacement` from its end */
    bool is_near;   /* a call or return that the processor pairs, to compress returns */
    uint16_t flags; /* enum branch_flag; 0 if it is no branch */
    int32_t displacement;
};

struct instructions *instructions_create(void);
void instructions_destroy(struct instructions *instructions);

/* The one that `code` starts with, or NULL. Valid until the next call. */
const struct instruction *instructions_decode(struct instructions *instructions, struct str code,
                                              enum pt_exec_mode mode);
