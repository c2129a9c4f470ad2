/* The stubs through which an object calls into others. They have no symbols of their own. */
#pragma once

#include "base/arena.h"
#include "symbol/symtab.h"

/* Adds "NAME@plt" for each. `functions`, already finished, names the targets of IFUNC slots. */
void plt_add_symbols(struct symtab *stubs, const struct elf_file *file,
                     const struct symtab *functions, struct arena *names);

/* The ELF address of the GOT slot that the loader fills with that symbol's address, or 0. */
uint64_t plt_find_slot(const struct elf_file *file, const char *symbol);

/* Whether the address is in one of the PLT sections. */
bool plt_contains(const struct elf_file *file, uint64_t elf_address);
