/*
 * Finds Go's table in a file. The system's linker may leave it in no section of its own, and it
 * does not say where the code and the inline trees are. The runtime's moduledata does, so that is
 * found too, as the one place that points at the table.
 */
#pragma once

#include "runtime/go_table.h"

/* The table lives as long as the file. */
bool go_module_find_table(const struct elf_file *file, struct go_table *table);
