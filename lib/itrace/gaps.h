/* Counts the gaps in a trace, and says what caused them. */
#pragma once

#include "base/error.h"
#include "base/intern.h"
#include "samples/branch.h"
#include "symbol/object.h"

/* Zeroed is empty. */
struct gaps {
    struct interner causes;
    ARRAY(uint64_t) counts; /* by id in `causes` */
};

/* `object` is what was mapped where the gap began, or NULL. */
void gaps_add(struct gaps *gaps, enum gap_cause cause, const struct object *object);
void gaps_report(const struct gaps *gaps, const char *name, const struct notices *notices);
void gaps_deinit(struct gaps *gaps);
