/* All that one ELF object and its debug files can say about an address. For one thread. */
#pragma once

#include "symbol/runtime_table.h"

struct name_options {
    bool inlines;
    bool lines;
    bool full_paths; /* lines are shown with these, not with base names */
    bool signatures;
    bool may_download;
    /* For a file that lacks symbols or DWARF. May be NULL, and may give NULL. */
    struct runtime_table *(*open_runtime_table)(const struct elf_file *file);
};

/* Zeroed is ready for use. Strings are mangled, and live as long as what was asked. */
struct place_names {
    const char *symbol; /* NULL if it has no name */
    bool has_function;  /* even so, its start may be known */
    uint64_t function_address;
    uint64_t offset;    /* from that start */
    source_calls calls; /* as from inlines_find(), or empty */
    bool lacks_dwo;     /* so there may be more calls */
    const char *module; /* that kallsyms puts an address of the kernel in, as "[name]"; or NULL */
};

/* How much there is to go by for an object's names. */
struct name_sources {
    bool is_stripped; /* of all but the exported symbols */
    bool has_debug_info;
};

/*
 * Never NULL: an object with no file may still have a debug file, or no names at all. It uses the
 * reader's handle on the file. `object` and `search` must outlive it.
 */
struct elf_names *elf_names_create(const struct object *object, enum object_reader reader,
                                   const struct search *search, const struct name_options *options);
void elf_names_destroy(struct elf_names *names);

bool elf_names_address_of(const struct elf_names *names, uint64_t file_offset,
                          uint64_t *elf_address);
void elf_names_find(struct elf_names *names, uint64_t elf_address, struct place_names *place);
/* NULL if unknown. A function that only its unwind table tells of has an empty name. */
const struct symbol *elf_names_function_at(struct elf_names *names, uint64_t elf_address);
const struct symtab *elf_names_functions(const struct elf_names *names);
/* The separate debug file, or NULL. */
const struct elf_file *elf_names_debug_file(const struct elf_names *names);
struct name_sources elf_names_sources(const struct elf_names *names);
