/*
 * An ELF file, mapped, and needing no descriptor. libelf's handles are not thread-safe, so each
 * thread has its own.
 */
#pragma once

#include "base/build_id.h"
#include "base/file.h"

#include <gelf.h>

struct elf_segment {
    uint64_t file_offset, size, elf_address;
    uint32_t flags; /* PF_ */
};

struct elf_file {
    Elf *elf;
    char *location; /* its path, with links resolved; may be empty */
    struct file_stamp stamp;
    GElf_Ehdr header;
    ARRAY(struct elf_segment) segments;
    ARRAY(char *) inflated; /* the contents of sections, from symbol/inflate.h */

    /* Only where the section headers are made up: the file as it is, and the bytes of `elf`. */
    Elf *without_sections;
    struct str with_sections;
};

/* NULL if `fd` is -1, or not of an ELF file. */
struct elf_file *elf_file_map(int fd);
/* The same, and closes `fd`. */
struct elf_file *elf_file_open(int fd);
void elf_file_close(struct elf_file *file);

struct build_id elf_file_build_id(const struct elf_file *file);
/* NULL if it is absent or has no contents. `header` may be NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* Empty if the section is absent. */
struct str elf_file_section_bytes(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* The first segment of that type; empty if there is none. `elf_address` may be NULL. */
struct str elf_file_segment_bytes(const struct elf_file *file, uint32_t type,
                                  uint64_t *elf_address);
struct str elf_file_bytes(const struct elf_file *file);

/* What the file loads from that address to the end of its segment; empty if nothing. */
struct str elf_file_bytes_at(const struct elf_file *file, uint64_t elf_address);

bool elf_file_address_of(const struct elf_file *file, uint64_t file_offset, uint64_t *elf_address);
bool elf_file_offset_of(const struct elf_file *file, uint64_t elf_address, uint64_t *file_offset);
