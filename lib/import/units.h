/* The units that other tools name, in terms of ours. */
#pragma once

#include "base/str.h"

struct import_unit {
    const char *name; /* UNIT_NANOSECONDS, UNIT_BYTES or UNIT_EVENTS; NULL for any other */
    uint64_t scale;   /* how many of that make one */
};

struct import_unit import_unit_named(struct str name);
