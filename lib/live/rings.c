#include "live/rings.h"

#include "base/crew.h"
#include "base/file.h"
#include "pmu/access.h"
#include "process/kernel_clock.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

/* An MMAP2 with the longest path, after the LOST that may come with it. */
#define LARGEST_TASK_RECORD (PATH_MAX + 256)
#define LARGEST_RECORD (64 * KIB)
/* A large ring is for riding out delays, not for making larger batches. */
#define LARGEST_WATERMARK (2 * MIB)
#define COPY_WORTH_A_WORKER (256 * KIB)

/* Owned by an idle event on this process, so that it outlives any thread of the target. */
struct ring {
    int cpu;
    int fd;
    struct perf_event_mmap_page *page;
    uint64_t new_tail;
    uint64_t crowded_head; /* where it stood when it last had no room for a sample, or 0 */
    uint64_t
        full_from_ns; /* if it is found to be full after this drain, from when at the earliest */
};

struct waiting {
    uint64_t time_ns;
    uint64_t position;
    const struct ring *ring; /* NULL if it is among the others */
    size_t size, offset;     /* of its copy */
};

struct rings {
    ARRAY(struct ring) all;
    size_t size;
    bool hides_losses;
    struct event owner;
    struct time_span full;
    ARRAY(struct waiting) waiting;
    struct buffer unwrapped;
    struct crew *crew;
};

static void unmap_all(struct rings *rings)
{
    array_each (ring, &rings->all) {
        munmap(ring->page, (size_t)getpagesize() + rings->size);
        close(ring->fd);
    }
    rings->all.count = 0;
}

/* Returns 0 or the errno. */
static int map_all(struct rings *rings, const struct rings_options *options, struct error *error)
{
    struct event *owner = &rings->owner;
    owner->attr.wakeup_watermark =
        options->wakes_at_once ? 1 : (uint32_t)MIN(rings->size / 4, LARGEST_WATERMARK);
    array_each (cpu, options->cpus) {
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
    }
    return 0;
}

static void explain_lock_limit(size_t size, size_t count, struct error *error)
{
    long long allowance = 0;
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    (void)!file_read_number("/proc/sys/kernel/perf_event_mlock_kb", &allowance);
    error_set(
        error, 0,
        "cannot lock %zu ring buffers of %zu KiB: kernel.perf_event_mlock_kb is %lld, shared "
        "with this user's other profilers, and ulimit -l is %ju; use a smaller -m, or: sudo sysctl "
        "kernel.perf_event_mlock_kb=%lld",
        count, size / KIB, allowance, (uintmax_t)(limit.rlim_cur / KIB),
        allowance + (long long)(size / KIB));
}

struct rings *rings_create(const struct rings_options *options, struct error *error)
{
    struct rings *rings = memory_new(struct rings);
    rings->owner.attr = (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                                 .config = PERF_COUNT_SW_DUMMY,
                                                 .disabled = true,
                                                 .exclude_kernel = true,
                                                 .exclude_hv = true,
                                                 .watermark = true,
                                                 .use_clockid = options->prototype->use_clockid,
                                                 .clockid = options->prototype->clockid};
    rings->hides_losses = options->hides_losses;
    rings->crew = crew_create(options->workers, "drain");
    for (rings->size = options->size;; rings->size /= 2) {
        int errnum = map_all(rings, options, error);
        if (!errnum)
            return rings;
        unmap_all(rings);
        if ((errnum != EPERM && errnum != ENOMEM) || rings->size <= options->smallest_size) {
            if (errnum == EPERM)
                explain_lock_limit(rings->size, options->cpus->count, error);
            rings_destroy(rings);
            return NULL;
        }
    }
}

/* If as much again can be locked beside them. */
bool rings_could_be_larger(const struct rings *rings)
{
    struct error error;
    task_ids cpus = {0};
    array_each (ring, &rings->all)
        array_push(&cpus, ring->cpu);
    struct rings *more = rings_create(
        &(struct rings_options){&cpus, rings->size, rings->size, .prototype = &rings->owner.attr},
        &error);
    bool could = more;
    rings_destroy(more);
    array_deinit(&cpus);
    return could;
}

void rings_destroy(struct rings *rings)
{
    if (!rings)
        return;
    crew_destroy(rings->crew);
    unmap_all(rings);
    array_deinit(&rings->all);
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

void rings_pause(struct rings *rings, bool pause)
{
    array_each (ring, &rings->all)
        ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, (unsigned long)pause);
}

static uint64_t head_of(const struct ring *ring)
{
    return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

/* `rings` may be NULL. */
bool rings_wait(const struct rings *rings, int wake_fd, int other_fd, uint64_t timeout_ns)
{
    ARRAY(struct pollfd) polls = {0};
    array_push(&polls, (struct pollfd){wake_fd, POLLIN});
    array_push(&polls, (struct pollfd){other_fd, POLLIN});
    for (size_t i = 0; rings && i < rings->all.count; i++)
        array_push(&polls, (struct pollfd){rings->all.items[i].fd, POLLIN});
    bool was_woken = poll(polls.items, polls.count, (int)howmany(timeout_ns, NS_PER_MS));
    array_deinit(&polls);
    return was_woken;
}

bool rings_wait_by_rate(const struct rings *rings, uint64_t bytes_a_second, int wake_fd,
                        int other_fd, uint64_t timeout_ns)
{
    uint64_t watermark = rings->owner.attr.wakeup_watermark;
    uint64_t filling_ns = watermark * (NS_PER_S / NS_PER_MS) / bytes_a_second * NS_PER_MS;
    if (!filling_ns)
        return rings_wait(rings, wake_fd, other_fd, timeout_ns);
    bool needs_drain = rings_wait(NULL, wake_fd, other_fd, MIN(timeout_ns, filling_ns));
    array_each (ring, &rings->all)
        needs_drain |= head_of(ring) - ring->page->data_tail >= watermark / 2;
    return needs_drain;
}

/* In `unwrapped` if it goes round the end. Records are aligned, so a header never does. */
static struct str record_at(const struct rings *rings, const struct ring *ring, uint64_t position,
                            struct buffer *unwrapped)
{
    const char *data = (const char *)ring->page + getpagesize();
    size_t at = position & (rings->size - 1);
    size_t size = ((const struct perf_event_header *)(const void *)(data + at))->size;
    size = MIN(size, rings->size);
    if (at + size <= rings->size)
        return (struct str){data + at, size};
    unwrapped->len = 0;
    buffer_add(unwrapped, data + at, rings->size - at);
    buffer_add(unwrapped, data, size - (rings->size - at));
    return buffer_str(unwrapped);
}

static bool lacks_room(const struct rings *rings, uint64_t used, size_t record_size)
{
    return used + record_size > rings->size;
}

static void gather(struct rings *rings, struct ring *ring, const struct event_list *events,
                   uint64_t until_ns)
{
    uint64_t tail = ring->page->data_tail;
    uint64_t head = head_of(ring);
    for (ring->new_tail = tail; ring->new_tail < head;) {
        struct str bytes = record_at(rings, ring, ring->new_tail, &rings->unwrapped);
        struct record record;
        record_decode(&record, bytes, events);
        if (!lacks_room(rings, ring->new_tail - tail, LARGEST_TASK_RECORD))
            ring->full_from_ns = record.time_ns;
        if (record.time_ns > until_ns)
            break;
        if (record.type != PERF_RECORD_LOST || !rings->hides_losses)
            array_push(&rings->waiting, (struct waiting){record.time_ns, ring->new_tail, ring,
                                                         record_compact_size(&record, bytes)});
        ring->new_tail += bytes.len;
    }
}

/* Only once the kernel has the room back can it be told how full the ring has been. */
static void give_room_back(struct rings *rings, struct ring *ring)
{
    uint64_t old_tail = ring->page->data_tail;
    __atomic_store_n(&ring->page->data_tail, ring->new_tail, __ATOMIC_SEQ_CST);
    uint64_t head = head_of(ring);
    if (lacks_room(rings, head - old_tail, LARGEST_RECORD))
        ring->crowded_head = head;
    if (!lacks_room(rings, head - old_tail, LARGEST_TASK_RECORD))
        return;
    if (!rings->full.end_ns || ring->full_from_ns < rings->full.start_ns)
        rings->full.start_ns = ring->full_from_ns;
    rings->full.end_ns = kernel_clock_now_ns();
}

/* Of two at the same time, a mapping comes before the sample that needs it. */
static int by_time(const void *left, const void *right)
{
    const struct waiting *a = left;
    const struct waiting *b = right;
    if (a->time_ns != b->time_ns)
        return THREE_WAY(a->time_ns, b->time_ns);
    return !a->ring != !b->ring ? THREE_WAY(!b->ring, !a->ring)
                                : THREE_WAY(a->position, b->position);
}

static void sort_waiting(struct rings *rings)
{
    /* One busy thread fills one ring, which is in order already. */
    for (size_t i = 1; i < rings->waiting.count; i++) {
        if (by_time(&rings->waiting.items[i - 1], &rings->waiting.items[i]) > 0) {
            array_sort(&rings->waiting, by_time);
            return;
        }
    }
}

bool rings_are_empty(const struct rings *rings)
{
    array_each (ring, &rings->all)
        if (head_of(ring) != ring->page->data_tail)
            return false;
    return true;
}

struct copying {
    const struct rings *rings;
    const struct event_list *events;
    struct str others;
    char *to;
};

static void copy_some(void *context, unsigned worker, size_t first, size_t end)
{
    const struct copying *copying = context;
    const struct rings *rings = copying->rings;
    SCOPED_BUFFER(unwrapped);
    (void)worker;
    for (size_t i = first; i < end; i++) {
        const struct waiting *waiting = &rings->waiting.items[i];
        struct str rest = str_skip(copying->others, waiting->position);
        struct str bytes = waiting->ring
                               ? record_at(rings, waiting->ring, waiting->position, &unwrapped)
                               : record_take_bytes(&rest);
        struct record record;
        record_decode(&record, bytes, copying->events);
        record_copy_compact(copying->to + waiting->offset, &record, bytes);
    }
}

static void copy_waiting(struct rings *rings, const struct event_list *events, struct str others,
                         struct buffer *out)
{
    size_t size = 0, count = rings->waiting.count;
    array_each (waiting, &rings->waiting) {
        waiting->offset = size;
        size += waiting->size;
    }
    if (!size)
        return;
    struct copying copying = {rings, events, others, buffer_reserve(out, size)};
    size_t step = howmany(COPY_WORTH_A_WORKER, howmany(size, count));
    crew_run(rings->crew, &(struct crew_job){copy_some, &copying, count, step});
    out->len += size;
}

void rings_drain(struct rings *rings, const struct event_list *events, uint64_t until_ns,
                 struct str others, struct buffer *out)
{
    struct record record;
    rings->waiting.count = 0;
    for (struct str rest = others; rest.len;) {
        uint64_t position = others.len - rest.len;
        struct str bytes = record_take_bytes(&rest);
        record_decode(&record, bytes, events);
        array_push(&rings->waiting, (struct waiting){record.time_ns, position, NULL,
                                                     record_compact_size(&record, bytes)});
    }
    array_each (ring, &rings->all)
        gather(rings, ring, events, until_ns);
    sort_waiting(rings);
    copy_waiting(rings, events, others, out);
    array_each (ring, &rings->all)
        give_room_back(rings, ring);
}

struct time_span rings_take_full_span(struct rings *rings)
{
    struct time_span full = rings->full;
    rings->full = (struct time_span){0};
    return full;
}

int rings_take_silent_overflow(struct rings *rings)
{
    array_each (ring, &rings->all) {
        if (ring->crowded_head && ring->crowded_head == head_of(ring)) {
            ring->crowded_head = 0;
            return ring->cpu;
        }
    }
    return -1;
}

void ring_peek_init(struct ring_peek *peek, const struct rings *rings, int cpu)
{
    const struct ring *ring = rings->all.items;
    while (ring->cpu != cpu)
        ring++;
    *peek = (struct ring_peek){rings, ring, .end = head_of(ring)};
}

void ring_peek_deinit(struct ring_peek *peek)
{
    buffer_deinit(&peek->unwrapped);
}

void ring_peek_begin(struct ring_peek *peek)
{
    /* What has been drained is past caring about. */
    uint64_t tail = __atomic_load_n(&peek->ring->page->data_tail, __ATOMIC_RELAXED);
    peek->position = MAX(peek->end, tail);
    peek->end = head_of(peek->ring);
}

struct str ring_peek_next(struct ring_peek *peek)
{
    if (peek->position >= peek->end)
        return STR("");
    struct str bytes = record_at(peek->rings, peek->ring, peek->position, &peek->unwrapped);
    peek->position += bytes.len;
    return bytes.len % sizeof(uint64_t) ? STR("") : bytes;
}
