/*
 * An ELF file runs without section headers, so sstrip removes them, and an image read from memory
 * has none. What they said of the loaded parts follows from the program headers and the dynamic
 * section. Once they are made up again, the file is read like any other.
 */
#pragma once

#include "symbol/elf_file.h"

/*
 * For a file without section headers that is open on `fd`: sets `elf` to a handle that has them.
 * No change if that cannot be done.
 */
void made_sections_add(struct elf_file *file, int fd);
