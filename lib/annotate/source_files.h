/* The text of source files, each read once, and what was amiss with them. */
#pragma once

#include "annotate/hits.h"

/* Set the first and zero the rest. */
struct source_files {
    const char *symfs; /* is looked in first; may be NULL */
    struct interner paths;
    ARRAY(struct source_file) files; /* by id in `paths` */
};

/*
 * The line, without its end; false if the file cannot be read or has no such line. `built_ns` is
 * when the code was made of it, or 0 if that is unknown.
 */
bool source_files_line(struct source_files *sources, struct position position, uint64_t built_ns,
                       struct str *text);
/* Says which of the files could not be read, and which are newer than their code. */
void source_files_report(const struct source_files *sources, const struct notices *notices);
void source_files_deinit(struct source_files *sources);
