/*
 * Inlined calls and source lines from DWARF. A unit is indexed when an address first falls in it,
 * and a function's calls when an address first falls in that.
 */
#pragma once

#include "symbol/debug_file.h"

struct source_call {
    const char *name; /* mangled, but for the host's; NULL if it has no name */
    const char *file; /* where it is executing, as full a path as the build left; or NULL */
    unsigned line;
};

typedef ARRAY(struct source_call) source_calls;

/* Takes over `dwarf`, which is that of `source->file`. */
struct inlines *inlines_create(Dwarf *dwarf, const struct debug_source *source);
void inlines_destroy(struct inlines *inlines);

/*
 * Replaces `calls` with the inlined calls at the address, innermost first, and last the function
 * that hosts them, which is always there. Strings live as long as `inlines`.
 */
void inlines_find(struct inlines *inlines, uint64_t elf_address, bool with_lines,
                  source_calls *calls);
/* After inlines_find(): whether it lacked the .dwo file that has the calls at that address. */
bool inlines_are_missing(struct inlines *inlines, uint64_t elf_address);
/* The mangled name of that host, for where the symbol table lacks it; or NULL. */
const char *inlines_name_host(struct inlines *inlines, uint64_t elf_address);
