/*
 * A frame that holds Arm's scalable vectors (SVE) has a size in terms of their length, the register
 * VG. Only a hardware event can sample that, from Linux 6.1 on, and a thread may have a length of
 * its own. Without it the step is made with each length, and the caller shows which is true: by
 * that one, its frame record is where the frame pointer says.
 */
#pragma once

#include "unwind/general.h"
#include "unwind/rule.h"

/* From 128 to 2048 bits. */
enum {
    SVE_LENGTHS = 5
};

struct sve_callers {
    bool is_unsettled;
    size_t count;
    struct registers by_length[SVE_LENGTHS]; /* the shortest first; with none known if it failed */
};

/*
 * For a step that lacked VG. `caller` gets only its address, and the least that its stack pointer
 * can be. False if even the address depends on the length.
 */
bool sve_step(struct general_step *step, const struct registers *frame, struct sve_callers *callers,
              struct registers *caller);
/*
 * Given that caller's rule, adds the registers that are certain. If the length is, VG is among
 * them; otherwise this returns false, and the stack pointer is still only a bound.
 */
bool sve_settle(struct sve_callers *callers, const struct cpu *cpu, struct stack_copy stack,
                struct unwind_rule *rule, struct registers *caller);
