#include "base/junk.h"

#include <inttypes.h>
#include <stdio.h>

void junk_add(struct junk *junk, uint64_t line_number, struct str line)
{
    if (junk->count++)
        return;
    junk->first_line = line_number;
    line = str_trim(line);
    struct str shown = str_head(line, sizeof junk->first_text - sizeof "...");
    snprintf(junk->first_text, sizeof junk->first_text, "%.*s%s", STR_ARG(shown),
             shown.len < line.len ? "..." : "");
}

bool junk_report(const struct junk *junk, const char *input_name, bool strict,
                 const struct notices *notices, struct error *error)
{
    if (!junk->count)
        return true;
    error_set(error, 0, "%s:%" PRIu64 ": %s %" PRIu64 " %s no sense%s: %s", input_name,
              junk->first_line, strict ? "found" : "skipped", junk->count,
              junk->count == 1 ? "line that makes" : "lines that make",
              junk->count == 1 ? "" : ", the first being", junk->first_text);
    if (!strict)
        notice(notices, "%s", error->message);
    return !strict;
}
