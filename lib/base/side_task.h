/* A piece of work that runs beside its caller, or in the caller where no thread is to be had. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Zeroed is finished. */
struct side_task {
    pthread_t thread;
    bool has_thread;
};

static inline void side_task_start(struct side_task *task, void *(*work)(void *), void *context,
                                   bool is_worth_a_thread)
{
    task->has_thread = is_worth_a_thread && pthread_create(&task->thread, NULL, work, context) == 0;
    if (!task->has_thread)
        work(context);
}

static inline void side_task_finish(struct side_task *task)
{
    if (task->has_thread)
        pthread_join(task->thread, NULL);
    task->has_thread = false;
}
