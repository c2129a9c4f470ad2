/* Capstone's decoder of x86-64, for a build that has Capstone. Each thread needs its own. */
#pragma once

#include <capstone/capstone.h>
#include <stdbool.h>

struct x86_decoder {
    csh handle;
    cs_insn *instruction; /* NULL if Capstone lacks x86 */
};

struct x86_decoder x86_decoder_open(bool wants_operands);
void x86_decoder_close(struct x86_decoder *decoder);
