/*
 * A DWARF package (.dwp) holds all the .dwo files of a program. libdw reads none before version
 * 0.191, and then only by a path of its own choice. So a unit is unpacked into a .dwo in memory.
 */
#pragma once

#include "symbol/elf_file.h"

#include <elfutils/libdw.h>

bool package_holds_unit(const struct elf_file *package, uint64_t id);
/*
 * A descriptor of the .dwo, or -1. The strings, which all units share and which can be most of the
 * package, are not copied: once libdw has opened it, call package_lend_strings().
 */
int package_unpack_unit(const struct elf_file *package, uint64_t id);
/* The package must stay open for as long as `unit` is used. */
bool package_lend_strings(const struct elf_file *package, const Dwarf_Die *unit);

/*
 * libdw reads only the first section of units in a .dwo. But gcc gives each type unit its own, and
 * with clang's -gsplit-dwarf=single the skeleton is in the same file. Returns a descriptor of a
 * copy that has the split sections alone and one of each, as a package does; -1 if not needed.
 */
int package_merge_sections(const struct elf_file *dwo);
