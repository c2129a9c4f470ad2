/*
 * Finds an object's separate debug files, and opens the DWARF in a file.
 *
 * A path that an object gives is looked up under --symfs and in the root that the object came from,
 * and nowhere else. What goes by build id is also looked for here, and on the servers.
 */
#pragma once

#include "symbol/search.h"

#include <elfutils/libdw.h>

/* A file of an object that names further files. */
struct debug_source {
    const struct object *object;
    const struct elf_file *file; /* what a relative path starts from */
    const struct search *search;
    bool may_download;
};

/*
 * By build id, by debuglink, and from debuginfod. `source->file` is the object's own, and may be
 * NULL. NULL if none matches.
 */
struct elf_file *debug_file_find(const struct debug_source *source);
/* The file that dwz made of what several have in common, as .gnu_debugaltlink gives it; or NULL. */
struct elf_file *debug_file_find_shared(const struct debug_source *source, const char *path,
                                        const struct build_id *id);
/* libdw would open that part by itself, unchecked, unless it is given one. */
bool debug_file_has_shared_part(const struct elf_file *file);

typedef bool debug_file_test(int fd, void *context);

/* The first regular file of that path that passes the test, or -1. */
int debug_file_open_named(const struct debug_source *source, const char *path,
                          debug_file_test *test, void *context);

/* The symbol table that Fedora compresses into .gnu_debugdata, or NULL. */
struct elf_file *debug_file_from_minidebuginfo(const struct elf_file *main);

enum dwarf_need {
    DWARF_FOR_FRAMES,
    DWARF_FOR_INLINES,
    DWARF_FOR_LINES, /* and inlines */
};

/* NULL if `file`, which may be NULL, lacks what is needed. Call it once for each handle. */
Dwarf *debug_file_open_dwarf(struct elf_file *file, enum dwarf_need need);
