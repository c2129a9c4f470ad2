#include "base/spool.h"

#include "base/file.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

enum {
    SPARE_BUFFERS = 4
};

struct batch {
    struct batch *next;
    struct buffer bytes;
};

/* Everything in memory is older than everything in the file. */
struct spool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t memory_limit, memory_used;
    enum spool_overflow overflow;
    struct batch *first, *last;
    ARRAY(struct buffer) spares; /* reused, because fresh memory costs page faults */
    int fd;
    uint64_t read_offset, write_offset;
    bool closed, aborted;
    struct error cause;
};

struct spool *spool_create(size_t memory_limit, enum spool_overflow overflow)
{
    struct spool *spool = memory_new(struct spool);
    pthread_mutex_init(&spool->lock, NULL);
    pthread_cond_init(&spool->changed, NULL);
    spool->memory_limit = memory_limit;
    spool->overflow = overflow;
    spool->fd = -1;
    return spool;
}

void spool_destroy(struct spool *spool)
{
    if (!spool)
        return;
    while (spool->first) {
        struct batch *batch = spool->first;
        spool->first = batch->next;
        buffer_deinit(&batch->bytes);
        free(batch);
    }
    array_each (spare, &spool->spares)
        buffer_deinit(spare);
    array_deinit(&spool->spares);
    file_close(&spool->fd);
    pthread_cond_destroy(&spool->changed);
    pthread_mutex_destroy(&spool->lock);
    free(spool);
}

static void unlock_and_wake(struct spool *spool)
{
    pthread_mutex_unlock(&spool->lock);
    pthread_cond_broadcast(&spool->changed);
}

static void put_in_memory(struct spool *spool, struct buffer *bytes)
{
    struct batch *batch = memory_new(struct batch);
    batch->bytes = *bytes;
    *bytes = spool->spares.count ? spool->spares.items[--spool->spares.count] : (struct buffer){0};
    *(spool->first ? &spool->last->next : &spool->first) = batch;
    spool->last = batch;
    spool->memory_used += batch->bytes.capacity;
}

static bool put_in_file(struct spool *spool, struct str bytes, struct error *error)
{
    if (spool->fd < 0)
        spool->fd = file_open_temporary(error);
    if (spool->fd < 0)
        return false;
    struct str length = {(const char *)&bytes.len, sizeof bytes.len};
    if (!file_write_at(spool->fd, length, spool->write_offset) || !file_write_all(spool->fd, bytes))
        return fail_errno(error, errno, "cannot queue samples in $TMPDIR while output is stalled");
    spool->write_offset += length.len + bytes.len;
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
    else if (batch->len && (spool->write_offset || spool->memory_used >= spool->memory_limit))
        queued = put_in_file(spool, buffer_str(batch), error);
    else if (batch->len)
        put_in_memory(spool, batch);
    batch->len = 0;
    unlock_and_wake(spool);
    return queued;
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

static void take_from_memory(struct spool *spool, struct buffer *bytes)
{
    if (spool->spares.count < SPARE_BUFFERS)
        array_push(&spool->spares, *bytes);
    else
        buffer_deinit(bytes);
    struct batch *batch = spool->first;
    spool->first = batch->next;
    spool->memory_used -= batch->bytes.capacity;
    *bytes = batch->bytes;
    free(batch);
}

static bool read_next(struct spool *spool, void *into, size_t size)
{
    ssize_t done = pread(spool->fd, into, size, (off_t)spool->read_offset);
    spool->read_offset += size;
    return done == (ssize_t)size;
}

static bool take_from_file(struct spool *spool, struct buffer *bytes, struct error *error)
{
    size_t len;
    if (!read_next(spool, &len, sizeof len) || !read_next(spool, buffer_reserve(bytes, len), len))
        return fail_errno(error, errno, "cannot read back the samples queued in $TMPDIR");
    bytes->len = len;
    if (spool->read_offset == spool->write_offset) {
        file_close(&spool->fd);
        spool->read_offset = spool->write_offset = 0;
    }
    return true;
}

bool spool_take(struct spool *spool, struct buffer *batch, struct error *error)
{
    batch->len = 0;
    pthread_mutex_lock(&spool->lock);
    while (!spool->first && !spool->write_offset && !spool->closed)
        pthread_cond_wait(&spool->changed, &spool->lock);

    bool taken = true;
    if (spool->first)
        take_from_memory(spool, batch);
    else if (spool->write_offset)
        taken = take_from_file(spool, batch, error);
    unlock_and_wake(spool);
    return taken;
}

bool spool_is_empty(struct spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    bool empty = !spool->first && !spool->write_offset;
    pthread_mutex_unlock(&spool->lock);
    return empty;
}
