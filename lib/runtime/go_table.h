/* The table of functions that Go's runtime needs, and so keeps in a stripped program. */
#pragma once

#include "symbol/symtab.h"

/* Adds the functions of a 64-bit program from Go 1.18 or later. False if there are none. */
bool go_table_add_symbols(struct symtab *symtab, const struct elf_file *file);
