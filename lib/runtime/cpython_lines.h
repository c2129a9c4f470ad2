/* CPython's tables from instructions to lines. There have been three kinds since 3.9. */
#pragma once

#include "base/str.h"

/* `offset` is in bytes from the start of the bytecode. 0 for an instruction that has no line. */
uint32_t cpython_line_at(unsigned minor, struct str table, uint32_t first_line, uint64_t offset);
