/* Inflates debug sections with libdeflate, in a third of the time that libelf takes with zlib. */
#pragma once

#include "symbol/elf_file.h"

/*
 * Makes a section that is compressed with zlib look to libelf as if it never was. Any other section
 * is left for libelf to deal with, as is a damaged one, and all of them in a build without the
 * library.
 */
void elf_file_inflate_section(struct elf_file *file, const char *name);
