/* With split DWARF a unit in the program is only a skeleton, and its contents are in a .dwo file.
 */
#pragma once

#include "symbol/debug_file.h"

/* Replaces a skeleton with the unit that it stands for. False, and no change, if that is missing.
 */
bool split_dwarf_find_unit(const struct debug_source *source, Dwarf_Die *unit);

/* Never opens a file, as most of libdw's ways to ask do. */
bool split_dwarf_is_skeleton(const Dwarf_Die *unit);
