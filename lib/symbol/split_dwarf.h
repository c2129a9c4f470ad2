/*
 * With split DWARF a unit in the program is only a skeleton. Its contents are in a .dwo file, or in
 * the program's package of those.
 */
#pragma once

#include "symbol/debug_file.h"

/* For one object. Set `source`, and zero the rest. */
struct split_dwarf {
    struct debug_source source;
    struct elf_file *package; /* NULL until one is found */
    bool has_reported;
};

/*
 * Replaces a skeleton with the unit that it stands for. False, and no change, if that is missing;
 * the first time, a notice says so.
 */
bool split_dwarf_find_unit(struct split_dwarf *split, Dwarf_Die *unit);
/* After the last use of any such unit. */
void split_dwarf_deinit(struct split_dwarf *split);

/* Never opens a file, as most of libdw's ways to ask do. */
bool split_dwarf_is_skeleton(const Dwarf_Die *unit);
