/*
 * everywhere ROUNDS MS: in each round a thread on every CPU works for that long, all at once. Then
 * all rest for as long.
 */
#define _GNU_SOURCE
#include "spin.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_barrier_t all_done;
static long rounds, ms;

static KEEP void work(void)
{
    for (double end = cpu_ms() + (double)ms; cpu_ms() < end;)
        for (volatile int i = 0; i < 50000; i++)
            continue;
}

static void *run_rounds(void *unused)
{
    for (long i = 0; i < rounds; i++) {
        pthread_barrier_wait(&all_done);
        usleep((useconds_t)ms * 1000);
        work();
    }
    return unused;
}

int main(int argc, char **argv)
{
    static pthread_t threads[CPU_SETSIZE];
    unsigned count = (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
    if (argc != 3)
        return 2;
    rounds = strtol(argv[1], NULL, 10);
    ms = strtol(argv[2], NULL, 10);
    pthread_barrier_init(&all_done, NULL, count);
    for (unsigned cpu = 0; cpu < count; cpu++) {
        cpu_set_t only;
        pthread_attr_t attributes;
        CPU_ZERO(&only);
        CPU_SET(cpu, &only);
        pthread_attr_init(&attributes);
        pthread_attr_setaffinity_np(&attributes, sizeof only, &only);
        if (pthread_create(&threads[cpu], &attributes, run_rounds, NULL) != 0)
            return 1;
    }
    for (unsigned cpu = 0; cpu < count; cpu++)
        pthread_join(threads[cpu], NULL);
    return 0;
}
