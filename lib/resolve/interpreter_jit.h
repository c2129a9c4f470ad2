/*
 * Rules for the JIT code of an interpreter's process, which has no frame records. It is of three
 * kinds: some runs in the frame of the interpreter's loop, some is called by the interpreter, and
 * some by a known function of a library.
 */
#pragma once

#include "process/tasks.h"
#include "resolve/rules.h"
#include "unwind/walk.h"

/* NULL unless the process has an interpreter that is read, and whose JIT code goes unnamed. */
const struct mapping *interpreter_jit_find(struct process *process);

/* False where the frame pointer has to serve. `registers` are the frame's. The rule owns nothing.
 */
bool interpreter_jit_make_rule(struct rules *rules, struct process *process,
                               const struct walk_input *input, const struct registers *registers,
                               bool is_caller, struct unwind_rule *rule);
