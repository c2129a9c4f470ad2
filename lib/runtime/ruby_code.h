/* Names what a Ruby frame is running, and sees to it that no name outlives its code. */
#pragma once

#include "runtime/ruby_lines.h"

struct ruby_callee {
    uint64_t iseq; /* 0 for a method that is written in C */
    uint64_t pc;   /* for such a method, its caller's */
    /* What the environment of the method that the code is in has for its entry; 0 if in none. */
    uint64_t method_slot;
    bool is_named_by_method; /* a C method, or the block that define_method made one of */
};

/* Where a function's code is. One of the two is empty. */
struct ruby_code_place {
    struct ruby_instructions instructions;
    uint64_t native_function;
};

/* NULL if it makes no sense. */
struct interpreted_function *ruby_function_of(const struct ruby_read *in,
                                              const struct ruby_callee *callee);
struct ruby_code_place ruby_code_place_of(const struct interpreted_function *function);
