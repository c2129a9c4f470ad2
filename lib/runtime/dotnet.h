/* How .NET's JIT lays out its code. */
#pragma once

#include "base/str.h"

/*
 * `code` is a copy of the JIT's memory from `address` on. Finds the offset in it of the last method
 * that starts at or before `at`. For x86-64.
 */
bool dotnet_find_method_start(struct str code, uint64_t address, size_t at, size_t *start);
