#include "base/spool.h"

#include "base/clock.h"
#include "base/fifo.h"
#include "base/file.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

enum {
    SPARE_BUFFERS = 4,
    /* Or else each would come to be as large as the largest batch that there has ever been. */
    BATCHES_UNTIL_SPARES_GO = 128
};

struct spill_file {
    int fd; /* -1 if there is none */
    uint64_t size, read_offset;
};

struct batch {
    struct batch *later;
    struct buffer bytes; /* of one that was spilled, only the length */
};

struct spool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t memory_limit, memory_used;
    uint64_t disk_limit;
    enum spool_overflow overflow;
    FIFO(struct batch) batches;
    ARRAY(struct buffer) spares; /* reused, because fresh memory costs page faults */
    uint64_t batches_taken;
    struct spill_file reading, writing;
    bool closed, aborted;
    struct error cause;
};

struct spool *spool_create(size_t memory_limit, enum spool_overflow overflow)
{
    struct spool *spool = memory_new(struct spool);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&spool->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&spool->lock, NULL);
    spool->memory_limit = memory_limit;
    spool->disk_limit = UINT64_MAX;
    spool->overflow = overflow;
    spool->reading.fd = spool->writing.fd = -1;
    return spool;
}

static void drop_spares(struct spool *spool)
{
    array_each (spare, &spool->spares)
        buffer_deinit(spare);
    array_deinit(&spool->spares);
}

void spool_destroy(struct spool *spool)
{
    if (!spool)
        return;
    for (struct batch *batch = spool->batches.first, *later; batch; batch = later) {
        later = batch->later;
        buffer_deinit(&batch->bytes);
        free(batch);
    }
    drop_spares(spool);
    file_close(&spool->reading.fd);
    file_close(&spool->writing.fd);
    pthread_cond_destroy(&spool->changed);
    pthread_mutex_destroy(&spool->lock);
    free(spool);
}

void spool_limit_disk(struct spool *spool, uint64_t bytes)
{
    spool->disk_limit = bytes;
}

static void unlock_and_wake(struct spool *spool)
{
    pthread_mutex_unlock(&spool->lock);
    pthread_cond_broadcast(&spool->changed);
}

static void append(struct spool *spool, struct buffer bytes)
{
    struct batch *batch = memory_new(struct batch);
    batch->bytes = bytes;
    fifo_push(&spool->batches, batch);
    spool->memory_used += sizeof *batch + bytes.capacity;
}

static void put_in_memory(struct spool *spool, struct buffer *bytes)
{
    append(spool, *bytes);
    *bytes = spool->spares.count ? spool->spares.items[--spool->spares.count] : (struct buffer){0};
    bytes->len = 0;
}

static bool put_in_file(struct spool *spool, struct buffer *bytes, struct error *error)
{
    struct spill_file *file = &spool->writing;
    if (spool->reading.size + file->size + bytes->len > spool->disk_limit)
        return fail(error, "the queue in $TMPDIR has reached its cap of %ju MiB",
                    (uintmax_t)(spool->disk_limit / MIB));
    if (file->fd < 0 && (file->fd = file_open_temporary(error)) < 0)
        return false;
    if (!file_write_at(file->fd, buffer_str(bytes), file->size))
        return fail_errno(error, errno, "cannot queue more in $TMPDIR");
    file->size += bytes->len;
    append(spool, (struct buffer){.len = bytes->len});
    bytes->len = 0;
    return true;
}

bool spool_put(struct spool *spool, struct buffer *batch, struct error *error)
{
    pthread_mutex_lock(&spool->lock);
    while (spool->overflow == SPOOL_WAIT && spool->memory_used >= spool->memory_limit &&
           !spool->aborted)
        pthread_cond_wait(&spool->changed, &spool->lock);

    bool queued = !spool->aborted;
    if (spool->aborted)
        *error = spool->cause;
    else if (batch->len && spool->memory_used >= spool->memory_limit)
        queued = put_in_file(spool, batch, error);
    else if (batch->len)
        put_in_memory(spool, batch);
    unlock_and_wake(spool);
    return queued;
}

bool spool_put_in_memory(struct spool *spool, struct buffer *batch, size_t most_bytes)
{
    pthread_mutex_lock(&spool->lock);
    bool fits = spool->memory_used < most_bytes;
    if (fits && batch->len)
        put_in_memory(spool, batch);
    unlock_and_wake(spool);
    return fits;
}

void spool_close(struct spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    spool->closed = true;
    unlock_and_wake(spool);
}

void spool_abort(struct spool *spool, const struct error *cause)
{
    pthread_mutex_lock(&spool->lock);
    spool->aborted = true;
    spool->cause = *cause;
    unlock_and_wake(spool);
}

bool spool_has_aborted(struct spool *spool, struct error *cause)
{
    pthread_mutex_lock(&spool->lock);
    bool aborted = spool->aborted;
    if (aborted)
        *cause = spool->cause;
    pthread_mutex_unlock(&spool->lock);
    return aborted;
}

static void take_from_memory(struct spool *spool, const struct batch *batch, struct buffer *bytes)
{
    if (spool->spares.count < SPARE_BUFFERS)
        array_push(&spool->spares, *bytes);
    else
        buffer_deinit(bytes);
    *bytes = batch->bytes;
    if (++spool->batches_taken % BATCHES_UNTIL_SPARES_GO == 0)
        drop_spares(spool);
}

static bool take_from_file(struct spool *spool, size_t len, struct buffer *bytes,
                           struct error *error)
{
    struct spill_file *file = &spool->reading;
    /* From now on this file only shrinks, and the producer starts another. */
    if (file->fd < 0) {
        *file = spool->writing;
        spool->writing = (struct spill_file){.fd = -1};
    }
    if (pread(file->fd, buffer_reserve(bytes, len), len, (off_t)file->read_offset) != (ssize_t)len)
        return fail_errno(error, errno, "cannot read back what was queued in $TMPDIR");
    bytes->len = len;
    file->read_offset += len;
    if (file->read_offset == file->size) {
        file_close(&file->fd);
        *file = (struct spill_file){.fd = -1};
    }
    return true;
}

bool spool_take(struct spool *spool, struct buffer *batch, struct error *error)
{
    batch->len = 0;
    pthread_mutex_lock(&spool->lock);
    while (!spool->batches.first && !spool->closed)
        pthread_cond_wait(&spool->changed, &spool->lock);

    struct batch *first = spool->batches.first;
    bool taken =
        !first || first->bytes.bytes || take_from_file(spool, first->bytes.len, batch, error);
    if (first && taken) {
        if (first->bytes.bytes)
            take_from_memory(spool, first, batch);
        spool->memory_used -= sizeof *first + first->bytes.capacity;
        fifo_drop_first(&spool->batches);
        free(first);
    }
    unlock_and_wake(spool);
    return taken;
}

bool spool_wait_for_close(struct spool *spool, uint64_t timeout_ns)
{
    uint64_t deadline_ns = clock_now_ns() + timeout_ns;
    struct timespec deadline = {(time_t)(deadline_ns / NS_PER_S), (long)(deadline_ns % NS_PER_S)};
    pthread_mutex_lock(&spool->lock);
    while (!spool->closed && pthread_cond_timedwait(&spool->changed, &spool->lock, &deadline) == 0)
        continue;
    bool closed = spool->closed;
    pthread_mutex_unlock(&spool->lock);
    return closed;
}

struct spool_usage spool_usage(struct spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    struct spool_usage usage = {spool->memory_used,
                                spool->memory_used + spool->reading.size + spool->writing.size};
    pthread_mutex_unlock(&spool->lock);
    return usage;
}
