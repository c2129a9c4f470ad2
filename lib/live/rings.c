#include "live/rings.h"

#include "base/file.h"
#include "pmu/access.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

/* Room for two of the largest records. */
#define SMALLEST_RING (128 * KIB)
/* A large ring is for riding out delays, not for making larger batches. */
#define LARGEST_WATERMARK (2 * MIB)

/* Owned by an idle event on this process, so that it outlives any thread of the target. */
struct ring {
    int cpu;
    int fd;
    struct perf_event_mmap_page *page;
    uint64_t new_tail;
};

struct waiting {
    uint64_t time_ns;
    uint64_t position;
    const struct ring *ring;
};

struct rings {
    ARRAY(struct ring) all;
    ARRAY(struct pollfd) polls; /* the last is the caller's */
    size_t size;
    ARRAY(struct waiting) waiting;
    struct buffer unwrapped;
};

static void unmap_all(struct rings *rings)
{
    array_each (ring, &rings->all) {
        munmap(ring->page, (size_t)getpagesize() + rings->size);
        close(ring->fd);
    }
    rings->all.count = rings->polls.count = 0;
}

/* Returns 0 or the errno. */
static int map_all(struct rings *rings, const task_ids *cpus, struct event *owner,
                   struct error *error)
{
    owner->attr.wakeup_watermark = (uint32_t)MIN(rings->size / 4, LARGEST_WATERMARK);
    array_each (cpu, cpus) {
        int fd = perf_open(&owner->attr, 0, *cpu, -1, 0);
        if (fd < 0) {
            access_explain(error, errno, owner, 0);
            return EINVAL;
        }
        void *page = mmap(NULL, (size_t)getpagesize() + rings->size, PROT_READ | PROT_WRITE,
                          MAP_SHARED, fd, 0);
        if (page == MAP_FAILED) {
            file_close(&fd);
            error_set(error, errno, "cannot map a ring buffer of %zu KiB", rings->size / KIB);
            return error->errnum;
        }
        array_push(&rings->all, (struct ring){*cpu, fd, page});
        array_push(&rings->polls, (struct pollfd){fd, POLLIN});
    }
    array_push(&rings->polls, (struct pollfd){-1, POLLIN});
    return 0;
}

static void explain_lock_limit(size_t size, size_t count, struct error *error)
{
    long long allowance = 0;
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    (void)!file_read_number("/proc/sys/kernel/perf_event_mlock_kb", &allowance);
    error_set(error, 0,
              "cannot lock %zu ring buffers of %zu KiB: kernel.perf_event_mlock_kb is %lld, shared "
              "with this "
              "user's other profilers, and ulimit -l is %ju; use a smaller -m, or: sudo sysctl "
              "kernel.perf_event_mlock_kb=%lld",
              count, size / KIB, allowance, (uintmax_t)(limit.rlim_cur / KIB),
              allowance + (long long)(size / KIB));
}

struct rings *rings_create(const task_ids *cpus, size_t size, bool may_shrink,
                           const struct perf_event_attr *prototype, struct error *error)
{
    struct event owner = {.attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .disabled = true,
                                   .exclude_kernel = true,
                                   .exclude_hv = true,
                                   .watermark = true,
                                   .use_clockid = prototype->use_clockid,
                                   .clockid = prototype->clockid}};
    struct rings *rings = memory_new(struct rings);
    for (rings->size = size;; rings->size /= 2) {
        int errnum = map_all(rings, cpus, &owner, error);
        if (!errnum)
            return rings;
        unmap_all(rings);
        if ((errnum != EPERM && errnum != ENOMEM) || !may_shrink || rings->size <= SMALLEST_RING) {
            if (errnum == EPERM)
                explain_lock_limit(rings->size, cpus->count, error);
            rings_destroy(rings);
            return NULL;
        }
    }
}

void rings_destroy(struct rings *rings)
{
    if (!rings)
        return;
    unmap_all(rings);
    array_deinit(&rings->all);
    array_deinit(&rings->polls);
    array_deinit(&rings->waiting);
    buffer_deinit(&rings->unwrapped);
    free(rings);
}

bool rings_connect(struct rings *rings, int fd, int cpu, struct error *error)
{
    array_each (ring, &rings->all)
        if (ring->cpu == cpu && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0)
            return fail_errno(error, errno, "cannot send an event to the ring buffer of CPU %d",
                              cpu);
    return true;
}

void rings_wait(struct rings *rings, int wake_fd, uint64_t timeout_ns)
{
    array_last(&rings->polls).fd = wake_fd;
    poll(rings->polls.items, rings->polls.count, (int)howmany(timeout_ns, NS_PER_MS));
}

/* Valid until the next call. Records are aligned, so a header never wraps. */
static struct str record_at(struct rings *rings, const struct ring *ring, uint64_t position)
{
    const char *data = (const char *)ring->page + getpagesize();
    size_t at = position & (rings->size - 1);
    size_t size = ((const struct perf_event_header *)(const void *)(data + at))->size;
    if (at + size <= rings->size)
        return (struct str){data + at, size};
    rings->unwrapped.len = 0;
    buffer_add(&rings->unwrapped, data + at, rings->size - at);
    buffer_add(&rings->unwrapped, data, size - (rings->size - at));
    return buffer_str(&rings->unwrapped);
}

static void gather(struct rings *rings, struct ring *ring, const struct event_list *events,
                   uint64_t until_ns)
{
    uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    for (ring->new_tail = ring->page->data_tail; ring->new_tail < head;) {
        struct str bytes = record_at(rings, ring, ring->new_tail);
        struct record record;
        record_decode(&record, bytes, events);
        if (record.time_ns > until_ns)
            break;
        array_push(&rings->waiting, (struct waiting){record.time_ns, ring->new_tail, ring});
        ring->new_tail += bytes.len;
    }
}

static int by_time(const void *left, const void *right)
{
    const struct waiting *a = left;
    const struct waiting *b = right;
    return a->time_ns != b->time_ns ? THREE_WAY(a->time_ns, b->time_ns)
                                    : THREE_WAY(a->position, b->position);
}

void rings_drain(struct rings *rings, const struct event_list *events, uint64_t until_ns,
                 struct buffer *out)
{
    rings->waiting.count = 0;
    array_each (ring, &rings->all)
        gather(rings, ring, events, until_ns);
    /* One busy thread fills one ring, which is in order already. */
    for (size_t i = 1; i < rings->waiting.count; i++) {
        if (by_time(&rings->waiting.items[i - 1], &rings->waiting.items[i]) > 0) {
            array_sort(&rings->waiting, by_time);
            break;
        }
    }
    array_each (waiting, &rings->waiting) {
        struct str bytes = record_at(rings, waiting->ring, waiting->position);
        struct record record;
        record_decode(&record, bytes, events);
        record_add_compact(out, &record, bytes);
    }
    array_each (ring, &rings->all)
        __atomic_store_n(&ring->page->data_tail, ring->new_tail, __ATOMIC_RELEASE);
}
