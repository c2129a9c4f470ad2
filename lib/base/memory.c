#include "base/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Page faults are most of the cost of filling a large array; huge pages take 1 in 512. */
static void *with_huge_pages(void *memory, size_t size)
{
    if (size >= 4 * MIB) {
        size_t slack = (uintptr_t)memory % (size_t)getpagesize();
        /* Advice on the whole allocation keeps it one mapping, which realloc() can move. */
        madvise((char *)memory - slack, slack + malloc_usable_size(memory), MADV_HUGEPAGE);
    }
    return memory;
}

void *memory_zeroed(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        out_of_memory();
    return with_huge_pages(memory, count * size);
}

void *memory_in_own_lines(size_t count, size_t size)
{
    void *memory = aligned_alloc(CACHE_LINE_SIZE, count * size);
    if (!memory)
        out_of_memory();
    return memset(memory, 0, count * size);
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    memory = reallocarray(memory, count ? count : 1, size ? size : 1);
    if (!memory)
        out_of_memory();
    return with_huge_pages(memory, count * size);
}

void memory_keep_large_blocks_apart(void)
{
#ifdef __GLIBC__
    /* This is where it starts. Setting it keeps it from rising. */
    mallopt(M_MMAP_THRESHOLD, 128 * KIB);
#endif
}

void memory_give_back(void)
{
    /* musl does so as they are freed. */
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void *memory_try(size_t size)
{
    void *memory = malloc(size ? size : 1);
    return memory ? with_huge_pages(memory, size) : NULL;
}

char *memory_strdup(const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(memory_resize(NULL, size, 1), text, size);
}
