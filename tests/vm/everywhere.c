/* everywhere MS: a thread on each CPU works for that much CPU time, all at once. */
#define _GNU_SOURCE
#include "spin.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_barrier_t all_started;
static double ms;

static KEEP void *work(void *unused)
{
    pthread_barrier_wait(&all_started);
    while (cpu_ms() < ms)
        for (volatile int i = 0; i < 50000; i++)
            continue;
    return unused;
}

int main(int argc, char **argv)
{
    static pthread_t threads[CPU_SETSIZE];
    unsigned count = (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
    ms = argc > 1 ? strtod(argv[1], NULL) : 0;
    pthread_barrier_init(&all_started, NULL, count);
    for (unsigned cpu = 0; cpu < count; cpu++) {
        cpu_set_t only;
        pthread_attr_t attributes;
        CPU_ZERO(&only);
        CPU_SET(cpu, &only);
        pthread_attr_init(&attributes);
        pthread_attr_setaffinity_np(&attributes, sizeof only, &only);
        if (pthread_create(&threads[cpu], &attributes, work, NULL) != 0)
            return 1;
    }
    for (unsigned cpu = 0; cpu < count; cpu++)
        pthread_join(threads[cpu], NULL);
    return 0;
}
