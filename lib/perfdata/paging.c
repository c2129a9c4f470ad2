#include "perfdata/paging.h"

#include "base/memory.h"

#include <sys/mman.h>
#include <sys/param.h>

/* The kernel maps this much around a fault. */
#define FAULT_AROUND (64 * KIB)
/* What one page table covers, so that workers seldom want the same lock. */
#define STEP (2 * MIB)
#define STRETCH (32 * MIB)

static struct str part_of(const struct str *whole, size_t first, size_t end)
{
    return str_skip(str_head(*whole, end * STEP), first * STEP);
}

static void touch(void *context, unsigned worker, size_t first, size_t end)
{
    (void)worker;
    for (struct str rest = part_of(context, first, end); rest.len;
         rest = str_skip(rest, FAULT_AROUND))
        (void)*(const volatile char *)rest.ptr;
}

static void drop(void *context, unsigned worker, size_t first, size_t end)
{
    (void)worker;
    struct str part = part_of(context, first, end);
    madvise((char *)part.ptr, part.len, MADV_DONTNEED);
}

void paging_map_ahead(struct paging *paging, struct str unread)
{
    if (!paging->crew || (uintptr_t)unread.ptr - (uintptr_t)paging->mapped.ptr < paging->mapped.len)
        return;
    paging->mapped = str_head(unread, STRETCH);
    crew_run(paging->crew,
             &(struct crew_job){touch, &paging->mapped, howmany(paging->mapped.len, STEP), 1});
}

bool paging_unmap(const struct paging *paging, struct str pages)
{
    if (paging->crew)
        crew_run(paging->crew, &(struct crew_job){drop, &pages, howmany(pages.len, STEP), 1});
    return munmap((char *)pages.ptr, pages.len) == 0;
}
