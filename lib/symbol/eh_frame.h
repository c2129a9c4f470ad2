/*
 * A file's .eh_frame, as libdw reads it. libdw uses the index in .eh_frame_hdr only if that section
 * comes first, and gold and BOLT put it last. It would then read all the entries up to each one
 * that is asked for: a fifth of a second for a compiler, in which nothing is unwound. So for such a
 * file it is shown a copy of the two sections with no section headers, and finds the index as the
 * loader does.
 */
#pragma once

#include "symbol/elf_file.h"

#include <elfutils/libdw.h>

/* Zeroed is none. */
struct eh_frame {
    Dwarf_CFI *cfi; /* NULL if the file has none */
    Elf *copy;      /* NULL if there is no need */
    char *image;
    size_t image_size;
};

/* `file` must outlive it. */
void eh_frame_init(struct eh_frame *eh_frame, const struct elf_file *file);
void eh_frame_deinit(struct eh_frame *eh_frame);
