/* The code of PHP's loop, execute_ex. */
#pragma once

#include "runtime/interpreter.h"

/* Fills in what the interpreter says of its loop. `loop` is that function's symbol. */
void php_describe_loop(struct interpreter *interpreter, const struct elf_file *file,
                       const GElf_Sym *loop);
