#include "base/pipe_pages.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

#define HUGE_PAGE (2 * MIB)
/*
 * Two take turns. By the time that one is let go the pipe is mostly done with it, so this CPU frees
 * it, and is given the same memory again while it is still in the cache.
 */
#define PAGE_COUNT 2
/* With room to align them. */
#define MAPPING_SIZE ((PAGE_COUNT + 1) * HUGE_PAGE)
/* A trickle gains nothing, and write() packs it into fewer of the pipe's slots. */
#define FEWEST_BYTES (64 * KIB)

static char *huge_page_of(const struct pipe_pages *pages)
{
    return pages->mapping + -(uintptr_t)pages->mapping % HUGE_PAGE + pages->turn * HUGE_PAGE;
}

static bool map_for_pipe(struct pipe_pages *pages, int fd)
{
    if (fcntl(fd, F_GETPIPE_SZ) < 0)
        return false;
    char *mapping =
        mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return false;
    pages->mapping = mapping;
    return madvise(mapping, MAPPING_SIZE, MADV_HUGEPAGE) == 0;
}

/* With small pages, the faults would cost more than write() does. */
static bool take_new_page(struct pipe_pages *pages)
{
    pages->turn = (pages->turn + 1) % PAGE_COUNT;
    char *page = huge_page_of(pages);
    if (madvise(page, HUGE_PAGE, MADV_DONTNEED) < 0)
        return false;
    pages->used = 0;
    *(volatile char *)page = 0;
    size_t small_page = (size_t)getpagesize();
    unsigned char end_is_present;
    return mincore(page + HUGE_PAGE - small_page, small_page, &end_is_present) == 0 &&
           end_is_present & 1;
}

static bool make_room(struct pipe_pages *pages, int fd)
{
    if (!pages->mapping)
        return map_for_pipe(pages, fd) && take_new_page(pages);
    return pages->used < HUGE_PAGE || take_new_page(pages);
}

struct str pipe_pages_send(struct pipe_pages *pages, int fd, struct str bytes)
{
    if (bytes.len < FEWEST_BYTES)
        return bytes;
    while (bytes.len && !pages->is_refused && !(pages->is_refused = !make_room(pages, fd))) {
        size_t size = MIN(bytes.len, HUGE_PAGE - pages->used);
        char *copy = memcpy(huge_page_of(pages) + pages->used, bytes.ptr, size);
        pages->used += size;
        for (char *end = copy + size; copy < end;) {
            ssize_t done = vmsplice(fd, &(struct iovec){copy, (size_t)(end - copy)}, 1, 0);
            if (done <= 0) {
                pages->is_refused = errno != EINTR && errno != EAGAIN;
                return bytes;
            }
            copy += done;
            bytes = str_skip(bytes, (size_t)done);
        }
    }
    return bytes;
}

void pipe_pages_deinit(struct pipe_pages *pages)
{
    if (pages->mapping)
        munmap(pages->mapping, MAPPING_SIZE);
    *pages = (struct pipe_pages){0};
}
