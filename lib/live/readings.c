#include "live/readings.h"

#include "base/fifo.h"
#include "process/kernel_clock.h"
#include "process/live_registers.h"

#include <pthread.h>

#define MOST_MEMORY (96 * MIB)
/* The last stacks of this many threads are kept, for their next ones to share pages with. */
enum {
    LATEST_STACKS = 7
};

struct reading {
    uint64_t sample_time_ns, done_at_ns;
    int32_t tid;
    enum held_read held, interpreted;
    struct kept_stack beyond_copy;
    struct reading *later;
    size_t frames_size;
    _Alignas(max_align_t) char frames[];
};

struct readings {
    atomic_size_t *memory;
    struct kept_stack latest[LATEST_STACKS]; /* the reader's */
    pthread_mutex_t lock;
    FIFO(struct reading) queue;
};

void read_bytes_deinit(struct read_bytes *bytes)
{
    buffer_deinit(&bytes->stack);
    buffer_deinit(&bytes->frames);
}

struct readings *readings_create(atomic_size_t *memory)
{
    struct readings *readings = memory_new(struct readings);
    readings->memory = memory;
    pthread_mutex_init(&readings->lock, NULL);
    return readings;
}

/* The first, if it is of a sample up to that time; or NULL. */
static struct reading *take_first(struct readings *readings, uint64_t until_ns)
{
    pthread_mutex_lock(&readings->lock);
    struct reading *first = readings->queue.first;
    if (first && first->sample_time_ns <= until_ns)
        fifo_drop_first(&readings->queue);
    else
        first = NULL;
    pthread_mutex_unlock(&readings->lock);
    return first;
}

void reading_destroy(struct reading *reading, atomic_size_t *memory)
{
    kept_stack_deinit(&reading->beyond_copy, memory);
    *memory -= reading->frames_size;
    free(reading);
}

void readings_destroy(struct readings *readings)
{
    if (!readings)
        return;
    for (struct reading *reading; (reading = take_first(readings, UINT64_MAX));)
        reading_destroy(reading, readings->memory);
    readings_shrink(readings);
    pthread_mutex_destroy(&readings->lock);
    free(readings);
}

bool readings_have_room(const struct readings *readings, size_t size)
{
    return *readings->memory + size <= MOST_MEMORY;
}

void readings_put(struct readings *readings, const struct record *sample)
{
    struct str frames = sample->sample.interpreted_frames;
    struct reading *reading = memory_zeroed(1, sizeof *reading + frames.len);
    *reading = (struct reading){
        sample->time_ns,     kernel_clock_now_ns(),      sample->tid,
        sample->sample.held, sample->sample.interpreted, .frames_size = frames.len};
    if (frames.len)
        memcpy(reading->frames, frames.ptr, frames.len);
    *readings->memory += frames.len;
    if (reading->held == HELD_READ) {
        size_t copied = sample->sample.stack.len;
        struct kept_stack *latest = &readings->latest[(uint32_t)sample->tid % LATEST_STACKS];
        kept_stack_init(&reading->beyond_copy, sample_stack_pointer(sample) + copied,
                        str_skip(sample->sample.held_stack, copied), latest, readings->memory);
        kept_stack_deinit(latest, readings->memory);
        kept_stack_init_copy(latest, &reading->beyond_copy);
    } else if (!readings_have_room(readings, MOST_MEMORY / 2)) {
        readings_shrink(readings);
    }
    pthread_mutex_lock(&readings->lock);
    fifo_push(&readings->queue, reading);
    pthread_mutex_unlock(&readings->lock);
}

void readings_shrink(struct readings *readings)
{
    for (size_t i = 0; i < LATEST_STACKS; i++)
        kept_stack_deinit(&readings->latest[i], readings->memory);
}

struct reading *readings_join(struct readings *readings, struct record *sample)
{
    struct reading *reading;
    /* Any before it were made too late for their samples. */
    while ((reading = take_first(readings, sample->time_ns)) &&
           (reading->sample_time_ns != sample->time_ns || reading->tid != sample->tid))
        reading_destroy(reading, readings->memory);
    if (!reading)
        return NULL;
    sample->sample.held = reading->held;
    sample->sample.beyond_copy = reading->held == HELD_READ ? &reading->beyond_copy : NULL;
    sample->sample.interpreted = reading->interpreted;
    sample->sample.interpreted_frames = (struct str){reading->frames, reading->frames_size};
    sample->sample.read_at_ns = reading->done_at_ns;
    return reading;
}
