/*
 * The names of precompiled .NET code, which is in no perf map. The image lists the function at
 * which each method starts, and its metadata names the method. For one thread.
 */
#pragma once

#include "symbol/elf_names.h"
#include "symbol/pe_file.h"

/* `file` must outlive it. */
struct pe_names *pe_names_create(const struct pe_file *file);
void pe_names_destroy(struct pe_names *names);

/* As elf_names_find(). It leaves `place` alone outside the functions. */
void pe_names_find(struct pe_names *names, uint64_t file_offset, struct place_names *place);
