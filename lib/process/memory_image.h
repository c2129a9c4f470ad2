/* A library that is deleted, and that only privilege can open, is still in the process's memory. */
#pragma once

#include "event/record.h"

/*
 * A memfd with what the process has mapped of the deleted file at the address, each part at its
 * offset in that file; or -1. `map` gets that mapping, without its path. It is empty if
 * the file does not start as ELF does.
 */
int memory_image_read(int32_t pid, uint64_t address, struct record_map *map);
