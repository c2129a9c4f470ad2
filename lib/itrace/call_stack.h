/* The return addresses of the calls that a thread's trace has shown, and that have not returned. */
#pragma once

#include "itrace/flow.h"
#include "process/known_code.h"

/* Zeroed is one whose outer calls are unknown. */
struct call_stack {
    ARRAY(uint64_t) returns; /* outermost first */
    uint64_t last_callee;    /* if the last branch was a call */
    bool is_whole;           /* the thread has been followed from its start */
};

/* `process` is the thread's, or NULL. */
void call_stack_follow(struct call_stack *stack, const struct step *branch,
                       const struct known_code *code, struct process *process);
/* Empties it. */
void call_stack_restart(struct call_stack *stack, bool is_whole);
/* Appends the call chain of an instruction, in the kernel's form and of at most `depth` frames. */
void call_stack_add_chain(const struct call_stack *stack, uint64_t address, size_t depth,
                          struct buffer *chain);
void call_stack_deinit(struct call_stack *stack);
