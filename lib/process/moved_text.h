/*
 * To get huge pages, programs copy their text to other memory at the same address. /proc then shows
 * no file there, but the file's other segments still say where its text belongs.
 */
#pragma once

#include "process/maps.h"
#include "symbol/elf_file.h"

typedef ARRAY(struct record_map) record_maps;

/* Adds the mappings of files that were replaced in that way. Their paths are those of `lines`. */
void moved_text_find(int32_t pid, const maps_lines *lines, record_maps *moved);
/* True of what looks like the stub of a packer, such as UPX: other code takes its place. */
bool moved_text_is_unlikely(const struct elf_file *file);
