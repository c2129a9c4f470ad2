/* Function symbols by address. Names are mangled and belong to whoever added them. */
#pragma once

#include "symbol/elf_file.h"

struct symbol {
    uint64_t start;
    uint64_t end; /* when `start`, it runs to the next symbol, or to `limit` */
    uint64_t limit;
    const char *name;
    uint8_t binding; /* STB_ */
    bool is_ifunc;   /* its code only picks the function that is called by this name */
};

/* Zeroed is empty. */
struct symtab {
    ARRAY(struct symbol) symbols;
    /* Once it is finished. These stay in the CPU's cache, as the symbols do not. */
    ARRAY(uint64_t) group_starts;
};

/* Adds the functions in .symtab, or in .dynsym. False if `file`, which may be NULL, has none. */
bool symtab_add_elf(struct symtab *symtab, const struct elf_file *file, unsigned section_type);
/*
 * Call once, after adding: orders the symbols, and of several at one address keeps perf's choice.
 */
void symtab_finish(struct symtab *symtab);
/* NULL between functions. */
const struct symbol *symtab_find(const struct symtab *symtab, uint64_t address);
void symtab_deinit(struct symtab *symtab);

/* Any kind of symbol that the file defines in .symtab, or in .dynsym. Quick if it has none. */
bool elf_file_find_symbol(const struct elf_file *file, unsigned section_type, const char *name,
                          GElf_Sym *symbol);

/* Whether the symbol is that function, or a compiler's copy or part of it, as in "main.cold". */
bool symbol_is_part_of(const char *symbol, const char *function);
