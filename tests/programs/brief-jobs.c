/*
 * brief-jobs MILLISECONDS [JOB_MILLISECONDS]: uses that much CPU time, in a thread for each job. A
 * job takes a tenth of a millisecond unless that is given.
 */
#include "spin.h"

#include <pthread.h>
#include <stdlib.h>

static double job_ms = 0.1;

KEEP void *do_job(void *unused)
{
    while (cpu_ms() < job_ms)
        for (int i = 0; i < 5000; i++)
            sink += 1;
    return unused;
}

int main(int argc, char **argv)
{
    clock_t end = argc > 1 ? strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000) : 0;
    if (argc > 2)
        job_ms = strtod(argv[2], NULL);
    for (pthread_t thread; clock() < end;)
        if (pthread_create(&thread, NULL, do_job, NULL) || pthread_join(thread, NULL))
            return 1;
    return 0;
}
