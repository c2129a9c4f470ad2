/* crowd THREADS: says "ready" once they all exist; at the end of stdin each uses 1 ms of CPU. */
#include "spin.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STACK_SIZE = 256 * 1024
};

static pthread_barrier_t gate;
/* They take turns, so as not to starve the rest of the machine. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

KEEP void *in_crowd(void *unused)
{
    pthread_barrier_wait(&gate);
    pthread_mutex_lock(&turn);
    spin(1);
    pthread_mutex_unlock(&turn);
    return unused;
}

int main(int argc, char **argv)
{
    unsigned count = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 1;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_SIZE);
    pthread_barrier_init(&gate, NULL, count + 1);
    for (unsigned i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, &small, in_crowd, NULL) != 0)
            return 1;
    }
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    pthread_barrier_wait(&gate);
    pthread_exit(NULL);
}
