/* Stripping leaves .eh_frame, whose entries still tell where each function starts and ends. */
#pragma once

#include "symbol/symtab.h"

/* Adds a symbol with an empty name for each. */
void fde_ranges_add(struct symtab *symtab, const struct elf_file *file);
