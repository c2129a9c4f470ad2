/*
 * Ruby's loop is two functions. rb_vm_exec() is called once for each run, and catches exceptions.
 * It calls either compiled code or vm_exec_core(), which runs the instructions.
 */
#pragma once

#include "runtime/interpreter.h"

/*
 * Sets where the interpreter's loop and dispatch are, even in a stripped file. `iseq_eval` is the
 * ELF address of rb_iseq_eval(). False if they cannot be found.
 */
bool ruby_find_loop(struct interpreter *interpreter, const struct elf_file *file,
                    uint64_t iseq_eval);
