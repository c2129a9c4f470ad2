#include "resolve/queue.h"

#include "base/crew.h"
#include "base/spool.h"

#include <inttypes.h>
#include <sys/param.h>
#include <zstd.h>

#define BATCH_FOR_EACH_WORKER (256 * KIB)
#define LARGEST_BATCH (2 * MIB)
/* prec(1) states these. */
#define MEMORY_BEFORE_DISK (16 * MIB)
#define MOST_ON_DISK (1024 * MIB)
#define MOST_IN_MEMORY (64 * MIB)
/* A consumer that is only pausing goes on from here, which leaves it time to catch up. */
#define MEMORY_THAT_ENDS_A_PAUSE (32 * MIB)
#define BACKLOG_WORTH_COMPRESSING (8 * MIB)
#define PAUSE_NS (20 * NS_PER_MS)
enum {
    /* Each takes two or three of the 65,530 mappings that a process may usually have. */
    MOST_OBJECTS = 12288,
    OBJECTS_THAT_END_A_PAUSE = 8192,
    COMPRESSION_LEVEL = 1
};

/* A batch in the spool: its entries, perhaps compressed; its objects; and this. */
struct trailer {
    uint64_t object_count;
    uint64_t uncompressed_size; /* or 0 */
};

struct queue {
    enum queue_overflow overflow;
    size_t batch_size;
    unsigned factor; /* of the limits of memory */
    const struct notices *notices;
    struct spool *spool;
    atomic_size_t distinct_objects; /* in all the batches */

    /* The producer's. */
    struct buffer batch, compressed;
    ARRAY(struct object *) objects;
    uint64_t batch_number;
    uint64_t batch_samples, batch_losses;
    uint64_t dropped_samples, dropped_losses; /* still to be told to the consumer */
    uint64_t dropped_from_ns;
    bool has_dropped;
    ZSTD_CCtx *compressor;

    /* The consumer's. */
    struct buffer taken, decompressed;
    ZSTD_DCtx *decompressor;
};

struct queue *queue_create(enum queue_overflow overflow, unsigned workers,
                           const struct notices *notices)
{
    struct queue *queue = memory_new(struct queue);
    queue->overflow = overflow;
    queue->batch_size = MIN(MAX(workers, 1) * BATCH_FOR_EACH_WORKER, LARGEST_BATCH);
    queue->factor = crew_memory_factor(workers);
    queue->notices = notices;
    queue->spool = spool_create(queue->factor * MEMORY_BEFORE_DISK,
                                overflow == QUEUE_WAITS ? SPOOL_WAIT : SPOOL_SPILL);
    spool_limit_disk(queue->spool, MOST_ON_DISK);
    queue->batch_number = 1;
    return queue;
}

static struct trailer trailer_of(struct str batch)
{
    struct trailer trailer;
    memcpy(&trailer, str_end(batch) - sizeof trailer, sizeof trailer);
    return trailer;
}

static struct str entries_of(struct str batch)
{
    return str_head(batch, batch.len - sizeof(struct trailer) -
                               trailer_of(batch).object_count * sizeof(struct object *));
}

static void release_object(struct queue *queue, struct object *object)
{
    queue->distinct_objects -= --object->batches == 0;
    object_release(object);
}

/* NULL after the last. */
static struct object *object_of(struct str batch, size_t index)
{
    struct object *object = NULL;
    if (batch.len && index < trailer_of(batch).object_count)
        memcpy(&object, str_end(entries_of(batch)) + index * sizeof object, sizeof object);
    return object;
}

/* Leaves the batch empty. */
static void release_objects(struct queue *queue, struct buffer *batch)
{
    struct object *object;
    for (size_t i = 0; (object = object_of(buffer_str(batch), i)); i++)
        release_object(queue, object);
    batch->len = 0;
}

void queue_destroy(struct queue *queue)
{
    struct error error;
    if (!queue)
        return;
    spool_close(queue->spool);
    do
        release_objects(queue, &queue->taken);
    while (spool_take(queue->spool, &queue->taken, &error) && queue->taken.len);
    array_each (object, &queue->objects)
        release_object(queue, *object);
    array_deinit(&queue->objects);
    spool_destroy(queue->spool);
    buffer_deinit(&queue->batch);
    buffer_deinit(&queue->compressed);
    buffer_deinit(&queue->taken);
    buffer_deinit(&queue->decompressed);
    ZSTD_freeCCtx(queue->compressor);
    ZSTD_freeDCtx(queue->decompressor);
    free(queue);
}

static inline void refer_to(struct queue *queue, struct object *object)
{
    if (!object || object->last_batch == queue->batch_number)
        return;
    object->last_batch = queue->batch_number;
    queue->distinct_objects += object->batches++ == 0;
    array_push(&queue->objects, object_hold(object));
}

/* What was dropped is told before whatever comes after it. */
static void add_dropped(struct queue *queue, struct buffer *batch)
{
    struct queued entry = {.kind = QUEUED_LOSS, .time_ns = queue->dropped_from_ns, .cpu = -1};
    entry.period = queue->dropped_losses;
    if (entry.period)
        buffer_add(batch, &entry, sizeof entry);
    entry.kind = QUEUED_DROPPED;
    entry.period = queue->dropped_samples;
    if (entry.period)
        buffer_add(batch, &entry, sizeof entry);
}

bool queue_add(struct queue *queue, const struct queued *head, const struct location *locations,
               const char *raw, struct error *error)
{
    struct buffer *batch = &queue->batch;
    if (!batch->len && !queue->dropped_samples)
        queue->dropped_from_ns = head->time_ns;
    if (!batch->len)
        add_dropped(queue, batch);
    buffer_add(batch, head, sizeof *head);
    buffer_add(batch, locations, head->location_count * sizeof *locations);
    buffer_add(batch, raw, head->raw_size);
    buffer_fill(batch, 0, queued_padding(head->raw_size));
    refer_to(queue, head->kernel);
    for (size_t i = 0; i < head->location_count; i++)
        refer_to(queue, locations[i].object);
    queue->batch_samples += head->kind == QUEUED_SAMPLE;
    queue->batch_losses += head->kind == QUEUED_LOSS ? head->period : 0;
    return batch->len < queue->batch_size || head->kind == QUEUED_WAKER ||
           queue_flush(queue, error);
}

/* Into a buffer of just that size, since the spool counts what a buffer can hold. */
static struct buffer compress(struct queue *queue, size_t trailing_size)
{
    if (!queue->compressor && !(queue->compressor = ZSTD_createCCtx()))
        out_of_memory();
    size_t room = ZSTD_compressBound(queue->batch.len);
    size_t size = ZSTD_compressCCtx(queue->compressor, buffer_reserve(&queue->compressed, room),
                                    room, queue->batch.bytes, queue->batch.len, COMPRESSION_LEVEL);
    if (ZSTD_isError(size))
        out_of_memory();
    struct buffer compressed = {0};
    buffer_reserve(&compressed, size + trailing_size);
    buffer_add(&compressed, queue->compressed.bytes, size);
    return compressed;
}

static void drop(struct queue *queue, const struct error *why)
{
    queue->dropped_samples += queue->batch_samples;
    queue->dropped_losses += queue->batch_losses;
    if (!queue->has_dropped && queue->overflow == QUEUE_SPILLS)
        notice(queue->notices,
               "the output is not being read, and samples are lost from now until it is: %s",
               why->message);
    else if (!queue->has_dropped)
        notice(queue->notices,
               "naming has fallen behind, so the recording has all its samples but may lack some "
               "names; read it while its programs are still here, or record with a lower -F");
    queue->has_dropped = true;
}

/* Fails only if the consumer has aborted. */
static bool put(struct queue *queue, struct buffer *batch, struct error *error)
{
    struct spool *spool = queue->spool;
    bool is_crowded = queue->overflow != QUEUE_WAITS && queue->distinct_objects > MOST_OBJECTS;
    if (is_crowded)
        error_set(error, 0, "the queue has reached its cap of %d programs", MOST_OBJECTS);
    bool is_put = !is_crowded && queue->overflow != QUEUE_DROPS && spool_put(spool, batch, error);
    if (!is_put && spool_has_aborted(spool, error)) {
        release_objects(queue, batch);
        return false;
    }
    if (is_put ||
        (!is_crowded && spool_put_in_memory(spool, batch, queue->factor * MOST_IN_MEMORY))) {
        queue->dropped_samples = queue->dropped_losses = 0;
    } else {
        drop(queue, error);
        release_objects(queue, batch);
    }
    return true;
}

bool queue_flush(struct queue *queue, struct error *error)
{
    if (!queue->batch.len)
        return !spool_has_aborted(queue->spool, error);
    SCOPED_BUFFER(compressed);
    struct buffer *batch = &queue->batch;
    struct trailer trailer = {queue->objects.count};
    size_t objects_size = queue->objects.count * sizeof(struct object *);
    if (queue->overflow != QUEUE_WAITS &&
        spool_usage(queue->spool).all_bytes > queue->factor * BACKLOG_WORTH_COMPRESSING) {
        trailer.uncompressed_size = batch->len;
        compressed = compress(queue, objects_size + sizeof trailer);
        batch = &compressed;
    }
    buffer_add(batch, queue->objects.items, objects_size);
    buffer_add(batch, &trailer, sizeof trailer);
    bool ok = put(queue, batch, error);
    queue->batch.len = queue->objects.count = 0;
    queue->batch_samples = queue->batch_losses = 0;
    queue->batch_number++;
    return ok;
}

/* However full the queue is: what was dropped, and then `entry` unless it is NULL. */
static void put_regardless(struct queue *queue, const struct queued *entry)
{
    SCOPED_BUFFER(batch);
    add_dropped(queue, &batch);
    if (entry)
        buffer_add(&batch, entry, sizeof *entry);
    if (batch.len) {
        buffer_add(&batch, &(struct trailer){0}, sizeof(struct trailer));
        (void)!spool_put_in_memory(queue->spool, &batch, SIZE_MAX);
    }
    queue->dropped_samples = queue->dropped_losses = 0;
}

bool queue_add_seam(struct queue *queue, uint64_t time_ns, struct error *error)
{
    if (!queue_flush(queue, error))
        return false;
    put_regardless(queue, &(struct queued){.kind = QUEUED_SEAM, .time_ns = time_ns});
    return true;
}

void queue_close(struct queue *queue)
{
    put_regardless(queue, NULL);
    spool_close(queue->spool);
}

bool queue_take(struct queue *queue, struct str *batch, struct error *error)
{
    release_objects(queue, &queue->taken);
    *batch = STR("");
    if (!spool_take(queue->spool, &queue->taken, error))
        return false;
    if (!queue->taken.len)
        return true;
    *batch = entries_of(buffer_str(&queue->taken));
    size_t size = trailer_of(buffer_str(&queue->taken)).uncompressed_size;
    if (!size)
        return true;
    if (!queue->decompressor && !(queue->decompressor = ZSTD_createDCtx()))
        out_of_memory();
    char *entries = buffer_reserve(&queue->decompressed, size);
    if (ZSTD_decompressDCtx(queue->decompressor, entries, size, batch->ptr, batch->len) != size)
        return fail(error, "the samples queued in $TMPDIR have been damaged");
    *batch = (struct str){entries, size};
    return true;
}

struct object *queue_taken_object(const struct queue *queue, size_t index)
{
    return object_of(buffer_str(&queue->taken), index);
}

bool queue_is_empty(struct queue *queue)
{
    return spool_usage(queue->spool).all_bytes == 0;
}

void queue_abort(struct queue *queue, const struct error *cause)
{
    spool_abort(queue->spool, cause);
}

enum queue_pause queue_pause(struct queue *queue)
{
    if (spool_usage(queue->spool).memory_bytes > queue->factor * MEMORY_THAT_ENDS_A_PAUSE ||
        queue->distinct_objects > OBJECTS_THAT_END_A_PAUSE)
        return QUEUE_IS_FILLING;
    return spool_wait_for_close(queue->spool, PAUSE_NS) ? QUEUE_IS_CLOSED : QUEUE_HAS_ROOM;
}
