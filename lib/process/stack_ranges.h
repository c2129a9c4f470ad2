/* The mappings of a process that a stack may be in, and so how far a stack can reach. */
#pragma once

#include "base/buffer.h"

struct stack_range {
    uint64_t start, end;
    /* A thread's stack fills it to the end. Otherwise it is a heap, as goroutines' stacks are in.
     */
    bool is_one_stack;
    /* The most that walks have needed, or 0. Beyond it are thread-local data or the environment. */
    uint64_t needed_end;
};

typedef ARRAY(struct stack_range) stack_ranges;

/* Appends the ranges in the text of /proc/PID/maps. */
void stack_ranges_parse(stack_ranges *ranges, struct str maps);
/* NULL if none holds the address. */
struct stack_range *stack_ranges_find(const stack_ranges *ranges, uint64_t address);
