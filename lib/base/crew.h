/*
 * Worker threads that share out one job at a time, while their owner waits. So nothing that the
 * owner has changes under them, and whatever they leave is the owner's once the job is done.
 *
 * A job takes workers in proportion to its size, and each is started when it is first needed.
 */
#pragma once

#include <stddef.h>

enum {
    LARGEST_CREW = 256,
    LARGEST_USUAL_CREW = 32 /* with more, the serial parts of a stage would be the limit anyway */
};

struct crew_job {
    /* Does the items from `first` to before `end`. No two calls at once have the same `worker`. */
    void (*work)(void *context, unsigned worker, size_t first, size_t end);
    void *context;
    size_t count;
    size_t step; /* a worker takes so many items at a time; they should take about 50 us */
};

/* NULL, which has the owner do all, for a size below two. `stage` must outlive the crew. */
struct crew *crew_create(unsigned size, const char *stage);
void crew_destroy(struct crew *crew);
/* The owner does a job itself, as worker 0, if it is too small to share or no thread will start. */
void crew_run(struct crew *crew, const struct crew_job *job);

/* Has top -H show the calling thread as "prec:STAGE". A stage's workers are "prec:STAGE+". */
void crew_name_thread(const char *stage);

/* The queue and caches of a stage with a crew of that size may be this many times as large.
 */
static inline unsigned crew_memory_factor(unsigned size)
{
    const unsigned workers_for_each = 4;
    size = size < LARGEST_USUAL_CREW ? size : LARGEST_USUAL_CREW;
    return size < workers_for_each ? 1 : size / workers_for_each;
}
