/* Names what a Ruby frame is running, and sees to it that no name outlives its code. */
#pragma once

#include "runtime/ruby_lines.h"

struct ruby_callee {
    uint64_t iseq, pc;       /* 0 for a method that is written in C */
    uint64_t method;         /* the entry of the method that the code is in; 0 if none */
    bool is_named_by_method; /* a C method, or the block that define_method made one of */
};

/* NULL if it makes no sense. */
struct interpreted_function *ruby_function_of(const struct ruby_read *in,
                                              const struct ruby_callee *callee);
/* Empty for a C method. */
struct ruby_instructions ruby_instructions_in(const struct interpreted_function *function);
