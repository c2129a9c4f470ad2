#include "base/crew.h"

#include "base/memory.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/prctl.h>

enum {
    THREAD_NAME_SIZE = 16,
    STEPS_WORTH_ANOTHER_WORKER = 4
};

struct worker {
    struct crew *crew;
    pthread_t thread;
    pthread_cond_t is_needed;
};

struct crew {
    const char *stage;
    unsigned size, started;
    pthread_mutex_t lock;
    pthread_cond_t is_done;
    struct crew_job job;
    size_t taken, done; /* of its items */
    bool is_ending;
    struct worker workers[];
};

static void name_thread(const char *stage, const char *suffix)
{
    char name[THREAD_NAME_SIZE];
    snprintf(name, sizeof name, "%.7s:%.6s%.1s", program_invocation_short_name, stage, suffix);
    prctl(PR_SET_NAME, name);
}

void crew_name_thread(const char *stage)
{
    name_thread(stage, "");
}

struct crew *crew_create(unsigned size, const char *stage)
{
    if (size < 2)
        return NULL;
    struct crew *crew = memory_zeroed(1, sizeof *crew + size * sizeof *crew->workers);
    crew->stage = stage;
    crew->size = size;
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->is_done, NULL);
    for (unsigned i = 0; i < size; i++) {
        crew->workers[i].crew = crew;
        pthread_cond_init(&crew->workers[i].is_needed, NULL);
    }
    return crew;
}

static void wake(struct crew *crew, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        pthread_cond_signal(&crew->workers[i].is_needed);
}

void crew_destroy(struct crew *crew)
{
    if (!crew)
        return;
    pthread_mutex_lock(&crew->lock);
    crew->is_ending = true;
    pthread_mutex_unlock(&crew->lock);
    wake(crew, crew->started);
    for (unsigned i = 0; i < crew->size; i++) {
        if (i < crew->started)
            pthread_join(crew->workers[i].thread, NULL);
        pthread_cond_destroy(&crew->workers[i].is_needed);
    }
    pthread_cond_destroy(&crew->is_done);
    pthread_mutex_destroy(&crew->lock);
    free(crew);
}

/* With the lock let go meanwhile. */
static void take_step(struct crew *crew, unsigned worker)
{
    struct crew_job job = crew->job;
    size_t first = crew->taken;
    size_t end = crew->taken = MIN(first + job.step, job.count);
    pthread_mutex_unlock(&crew->lock);
    job.work(job.context, worker, first, end);
    pthread_mutex_lock(&crew->lock);
    crew->done += end - first;
    if (crew->done < job.count)
        return;
    /* Or the owner would wake only to wait for the lock. */
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_signal(&crew->is_done);
    pthread_mutex_lock(&crew->lock);
}

static void *run_worker(void *context)
{
    struct worker *worker = context;
    struct crew *crew = worker->crew;
    name_thread(crew->stage, "+");
    pthread_mutex_lock(&crew->lock);
    while (!crew->is_ending) {
        if (crew->taken < crew->job.count)
            take_step(crew, (unsigned)(worker - crew->workers));
        else
            pthread_cond_wait(&worker->is_needed, &crew->lock);
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

/* Returns how many of those that are wanted there are. */
static unsigned start_workers(struct crew *crew, unsigned wanted)
{
    for (; crew->started < wanted; crew->started++) {
        struct worker *worker = &crew->workers[crew->started];
        if (pthread_create(&worker->thread, NULL, run_worker, worker) != 0)
            break;
    }
    return MIN(wanted, crew->started);
}

void crew_run(struct crew *crew, const struct crew_job *job)
{
    size_t steps = job->count / job->step;
    size_t wanted = MAX(steps / STEPS_WORTH_ANOTHER_WORKER, 2);
    unsigned workers =
        crew && steps >= 2 ? start_workers(crew, (unsigned)MIN(wanted, crew->size)) : 0;
    if (!workers) {
        job->work(job->context, 0, 0, job->count);
        return;
    }
    pthread_mutex_lock(&crew->lock);
    crew->job = *job;
    crew->taken = crew->done = 0;
    pthread_mutex_unlock(&crew->lock);
    wake(crew, workers);

    /* For the items, and not for the workers: one that gets no CPU holds nothing up. */
    pthread_mutex_lock(&crew->lock);
    while (crew->done < job->count)
        pthread_cond_wait(&crew->is_done, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}
