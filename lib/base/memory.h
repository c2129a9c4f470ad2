/*
 * Heap allocation that never returns NULL.
 *
 * No command can do anything useful without the memory it asked for, so that one failure is not
 * threaded through every signature. It goes to out_of_memory(), which the program defines.
 */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
/* Processors fetch lines of 64 bytes in pairs. */
#define CACHE_LINE_SIZE 128

/* Defined by the program that links the library. May be called from any thread. */
_Noreturn void out_of_memory(void);

/* `count` zeroed items. Release with free(). */
void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
/* The same for a type aligned to CACHE_LINE_SIZE, so that threads that write one each do not meet.
 */
void *memory_in_own_lines(size_t count, size_t size) __attribute__((returns_nonnull));
/* Like reallocarray(); new bytes are not initialised. */
void *memory_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
/*
 * For a program that runs for days. glibc comes to put large blocks in its heaps, where they leave
 * holes, and where the huge pages that they asked for fill in what has been given back.
 */
void memory_keep_large_blocks_apart(void);
/* Gives the system the pages that have been freed. It may take milliseconds. */
void memory_give_back(void);
/* For a size that only an input vouches for: NULL if it cannot be had. Not initialised. */
void *memory_try(size_t size);
char *memory_strdup(const char *text) __attribute__((returns_nonnull));

#define memory_new(type) ((type *)memory_zeroed(1, sizeof(type)))
