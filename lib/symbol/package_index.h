/*
 * The .debug_cu_index of a DWARF package (.dwp): which part of each section belongs to which unit.
 * Version 5 is in section 7.3.5 of DWARF 5. Version 2 is GNU's, for DWARF 4.
 */
#pragma once

#include "base/str.h"

/* The sections that names and lines need. Each is a column of the index. */
enum package_section {
    PACKAGE_INFO,
    PACKAGE_ABBREV,
    PACKAGE_LINE,
    PACKAGE_STR_OFFSETS,
    PACKAGE_RNGLISTS,
    PACKAGE_SECTIONS
};

/* Unchecked against the sections. A size is 0 where the unit has no part. */
struct package_unit {
    struct {
        uint32_t offset, size;
    } parts[PACKAGE_SECTIONS];
};

/* False if the index is damaged, or has no unit of that id. */
bool package_index_find(struct str index_bytes, uint64_t id, struct package_unit *unit);
