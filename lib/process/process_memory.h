/* Reads the memory of another process without stopping it. That takes the right to ptrace it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Returns how much was read, which is less than `size` if a page on the way is not mapped. */
size_t process_memory_read(int32_t tid, uint64_t address, void *into, size_t size);
