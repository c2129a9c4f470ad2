/* The lines of a text input that made no sense: how many, and which was first. Zeroed is none. */
#pragma once

#include "base/error.h"
#include "base/str.h"

struct junk {
    uint64_t count;
    uint64_t first_line; /* counted from 1 */
    char first_text[100];
};

void junk_add(struct junk *junk, uint64_t line_number, struct str line);

/* Says what was skipped, if anything: as a notice, or as a failure when `strict`. */
MUST_CHECK bool junk_report(const struct junk *junk, const char *input_name, bool strict,
                            const struct notices *notices, struct error *error);
