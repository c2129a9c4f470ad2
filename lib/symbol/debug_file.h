/* Finds an object's separate debug file, and opens the DWARF in a file. */
#pragma once

#include "symbol/object.h"

#include <elfutils/libdw.h>

/*
 * By build id, then by debuglink, then, if `may_download` and DEBUGINFOD_URLS is set, from
 * debuginfod. `main` is the object's own file, and may be NULL. NULL if none matches.
 */
struct elf_file *debug_file_find(const struct object *object, const struct elf_file *main,
                                 const struct search *search, bool may_download);

/* What .gnu_debugaltlink says. */
struct debug_link {
    const struct elf_file *source; /* where it says so, and what a relative path starts from */
    const char *path;
    struct build_id id;
};

/* The file that dwz made of what several have in common. NULL if none matches. */
struct elf_file *debug_file_find_shared(const struct object *object, const struct debug_link *link,
                                        const struct search *search, bool may_download);

/* The symbol table that Fedora compresses into .gnu_debugdata, or NULL. */
struct elf_file *debug_file_from_minidebuginfo(const struct elf_file *main);

enum dwarf_need {
    DWARF_FOR_FRAMES,
    DWARF_FOR_INLINES,
    DWARF_FOR_LINES, /* and inlines */
};

/* NULL if `file`, which may be NULL, lacks what is needed. Call it once for each handle. */
Dwarf *debug_file_open_dwarf(struct elf_file *file, enum dwarf_need need);
