#include "base/write_behind.h"

#include "base/crew.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdbool.h>

struct write_behind {
    void (*write_lot)(void *context);
    void *context;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    bool has_lot, is_ending;
};

struct write_behind *write_behind_create(void (*write_lot)(void *context), void *context)
{
    struct write_behind *behind = memory_new(struct write_behind);
    *behind = (struct write_behind){write_lot, context};
    pthread_mutex_init(&behind->lock, NULL);
    pthread_cond_init(&behind->has_changed, NULL);
    return behind;
}

static void announce(struct write_behind *behind, bool *flag, bool value)
{
    pthread_mutex_lock(&behind->lock);
    *flag = value;
    pthread_mutex_unlock(&behind->lock);
    pthread_cond_broadcast(&behind->has_changed);
}

void write_behind_destroy(struct write_behind *behind)
{
    if (!behind)
        return;
    announce(behind, &behind->is_ending, true);
    if (behind->has_thread)
        pthread_join(behind->thread, NULL);
    pthread_cond_destroy(&behind->has_changed);
    pthread_mutex_destroy(&behind->lock);
    free(behind);
}

/* False once there will be no more. */
static bool await_lot(struct write_behind *behind)
{
    pthread_mutex_lock(&behind->lock);
    while (!behind->has_lot && !behind->is_ending)
        pthread_cond_wait(&behind->has_changed, &behind->lock);
    bool has_lot = behind->has_lot;
    pthread_mutex_unlock(&behind->lock);
    return has_lot;
}

static void *write_lots(void *context)
{
    struct write_behind *behind = context;
    crew_name_thread("write");
    while (await_lot(behind)) {
        behind->write_lot(behind->context);
        announce(behind, &behind->has_lot, false);
    }
    return NULL;
}

void write_behind_start(struct write_behind *behind)
{
    if (!behind->has_thread)
        behind->has_thread = pthread_create(&behind->thread, NULL, write_lots, behind) == 0;
    if (behind->has_thread)
        announce(behind, &behind->has_lot, true);
    else
        behind->write_lot(behind->context);
}

void write_behind_wait(struct write_behind *behind)
{
    if (!behind)
        return;
    pthread_mutex_lock(&behind->lock);
    while (behind->has_lot)
        pthread_cond_wait(&behind->has_changed, &behind->lock);
    pthread_mutex_unlock(&behind->lock);
}
