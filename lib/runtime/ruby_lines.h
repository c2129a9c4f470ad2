/* From a place in a Ruby instruction sequence to its line. */
#pragma once

#include "runtime/ruby_objects.h"

/* Where the parts of an instruction sequence are. Unlike objects, these never move. */
struct ruby_instructions {
    uint64_t start, words;
    uint64_t lines, line_count, line_index;
};

struct ruby_instructions ruby_instructions_of(const struct ruby_read *in, uint64_t body);

static inline bool ruby_instructions_have(const struct ruby_instructions *instructions, uint64_t pc)
{
    return pc - instructions->start <= instructions->words * sizeof(uint64_t);
}

/* 0 if unknown. */
uint32_t ruby_line_at(const struct ruby_read *in, const struct ruby_instructions *instructions,
                      uint64_t pc);
