#include "live/task_watcher.h"

#include "live/urgency.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Each holds the records of about 300 processes. */
#define RING_SIZE (256 * KIB)
#define SMALLEST_RING (32 * KIB)
/* Beyond this the records stay in the rings, and the kernel counts what does not fit. */
#define MOST_COLLECTED (16 * MIB)
/* So that a JIT that changes its mappings all the time does not have us woken for each. */
#define REST_NS (200 * NS_PER_US)

struct task_watcher {
    const struct event_list *events;
    struct record_sink *sink;
    struct titles *titles; /* may be NULL */
    pthread_t thread;
    bool thread_is_running;
    int stop_fd;
    atomic_bool is_stopping;
    _Atomic uint64_t exits;

    pthread_mutex_t lock; /* over the rest, but for waiting on the rings */
    struct rings *rings;
    struct buffer collected;
    struct buffer unpreviewed; /* a copy of the latest of those */
};

static void collect(struct task_watcher *watcher)
{
    size_t before = watcher->collected.len;
    rings_drain(watcher->rings, watcher->events, UINT64_MAX, STR(""), &watcher->collected);
    struct str fresh = str_skip(buffer_str(&watcher->collected), before);
    if (watcher->unpreviewed.len < MOST_COLLECTED)
        buffer_add_str(&watcher->unpreviewed, fresh);
    while (watcher->titles && fresh.len) {
        struct record record;
        if (!record_decode(&record, record_take_bytes(&fresh), watcher->events))
            titles_note(watcher->titles, &record);
    }
}

static bool collect_if_room(void *context)
{
    struct task_watcher *watcher = context;
    pthread_mutex_lock(&watcher->lock);
    bool has_room = watcher->collected.len < MOST_COLLECTED;
    if (has_room)
        collect(watcher);
    pthread_mutex_unlock(&watcher->lock);
    return has_room;
}

struct task_watcher *task_watcher_create(const task_ids *cpus, const struct event_list *events,
                                         struct titles *titles)
{
    struct error error;
    struct rings_options options = {cpus, RING_SIZE, SMALLEST_RING, .wakes_at_once = true,
                                    .prototype = &events->events.items[0]->attr};
    SCOPED_FD stop_fd = eventfd(0, EFD_CLOEXEC);
    struct rings *rings = stop_fd < 0 ? NULL : rings_create(&options, &error);
    if (!rings)
        return NULL;
    struct task_watcher *watcher = memory_new(struct task_watcher);
    watcher->events = events;
    watcher->rings = rings;
    watcher->stop_fd = file_take(&stop_fd);
    pthread_mutex_init(&watcher->lock, NULL);
    watcher->titles = titles;
    if (titles)
        titles_set_source(titles, collect_if_room, watcher);
    return watcher;
}

void task_watcher_destroy(struct task_watcher *watcher)
{
    if (!watcher)
        return;
    if (watcher->thread_is_running) {
        watcher->is_stopping = true;
        eventfd_write(watcher->stop_fd, 1);
        pthread_join(watcher->thread, NULL);
    }
    file_close(&watcher->stop_fd);
    rings_destroy(watcher->rings);
    buffer_deinit(&watcher->collected);
    buffer_deinit(&watcher->unpreviewed);
    pthread_mutex_destroy(&watcher->lock);
    free(watcher);
}

bool task_watcher_connect(struct task_watcher *watcher, int fd, int cpu, struct error *error)
{
    return rings_connect(watcher->rings, fd, cpu, error);
}

static void *watch(void *context)
{
    struct task_watcher *watcher = context;
    SCOPED_BUFFER(fresh);
    urgency_raise();
    while (!watcher->is_stopping) {
        collect_if_room(watcher);
        uint64_t wait_ns = watcher->titles ? titles_read_due(watcher->titles) : NS_PER_S;
        pthread_mutex_lock(&watcher->lock);
        fresh.len = 0;
        buffer_swap(&fresh, &watcher->unpreviewed);
        pthread_mutex_unlock(&watcher->lock);

        for (struct str rest = buffer_str(&fresh); rest.len;) {
            struct record record;
            if (record_decode(&record, record_take_bytes(&rest), watcher->events))
                continue;
            watcher->exits += record.type == PERF_RECORD_EXIT;
            bool is_previewed = record.type == PERF_RECORD_MMAP2 ||
                                record.type == PERF_RECORD_FORK || record.type == PERF_RECORD_COMM;
            if (is_previewed && record.pid > 0)
                watcher->sink->preview(watcher->sink, &record);
        }
        nanosleep(&(struct timespec){.tv_nsec = REST_NS}, NULL);
        rings_wait(watcher->rings, watcher->stop_fd, -1, wait_ns);
    }
    return NULL;
}

bool task_watcher_start(struct task_watcher *watcher, struct record_sink *sink, struct error *error)
{
    watcher->sink = sink;
    int errnum = pthread_create(&watcher->thread, NULL, watch, watcher);
    watcher->thread_is_running = !errnum;
    return !errnum || fail_errno(error, errnum, "cannot start a thread");
}

uint64_t task_watcher_count_exits(const struct task_watcher *watcher)
{
    return watcher ? watcher->exits : 0;
}

struct time_span task_watcher_take(struct task_watcher *watcher, uint64_t until_ns,
                                   struct buffer *out)
{
    SCOPED_BUFFER(later);
    out->len = 0;
    pthread_mutex_lock(&watcher->lock);
    collect(watcher);
    for (struct str rest = buffer_str(&watcher->collected); rest.len;) {
        struct str bytes = record_take_bytes(&rest);
        struct record record;
        record_decode(&record, bytes, watcher->events);
        buffer_add_str(record.time_ns <= until_ns ? out : &later, bytes);
    }
    watcher->collected.len = 0;
    buffer_add_str(&watcher->collected, buffer_str(&later));
    struct time_span full = rings_take_full_span(watcher->rings);
    if (full.end_ns && watcher->titles)
        titles_note_loss(watcher->titles, full);
    pthread_mutex_unlock(&watcher->lock);
    return full;
}
