/*
 * stalling-server SECONDS: four threads serve requests for that long. A little past halfway, one of
 * them spends 200 ms of CPU time in rebuild_index.
 */
#include "spin.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    THREADS = 4,
    STALL_MS = 200,
    BETWEEN_REQUESTS_US = 15000
};

static double started, seconds;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static KEEP void handle_request(void)
{
    spin(2);
}

static KEEP void rebuild_index(void)
{
    spin(STALL_MS);
}

static void *serve(void *must_stall)
{
    pthread_setname_np(pthread_self(), "worker");
    while (must_stall || now() < started + seconds) {
        handle_request();
        usleep(BETWEEN_REQUESTS_US);
        if (must_stall && now() > started + 0.57 * seconds) {
            rebuild_index();
            must_stall = NULL;
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
    started = now();
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, serve, i == 1 ? &threads[i] : NULL))
            return 1;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
