/*
 * A table of functions that a language's runtime needs, and so keeps even in a stripped file.
 * Whoever reads one embeds this as the first member. Its strings live as long as the file.
 */
#pragma once

#include "symbol/inlines.h"
#include "symbol/symtab.h"

struct runtime_table {
    void (*add_symbols)(const struct runtime_table *table, struct symtab *functions);
    /* As inlines_find(), but leaves `calls` alone at an address that it does not cover. */
    void (*find_calls)(const struct runtime_table *table, uint64_t elf_address, bool with_lines,
                       source_calls *calls);
    void (*destroy)(struct runtime_table *table);
};

/* Takes NULL. */
static inline void runtime_table_destroy(struct runtime_table *table)
{
    if (table)
        table->destroy(table);
}
