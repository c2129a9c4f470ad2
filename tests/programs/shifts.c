/*
 * shifts: runs until it is killed. One thread stays in long_shift, and its id is printed. Beside
 * it, one new thread after another spends 20 ms in short_shift.
 */
#include "spin.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

KEEP void *long_shift(void *unused)
{
    printf("%d\n", gettid());
    while (fflush(stdout) == 0) {
        spin(20);
        usleep(20000);
    }
    return unused;
}

KEEP void *short_shift(void *unused)
{
    spin(20);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, long_shift, NULL);
    while (pthread_create(&thread, NULL, short_shift, NULL) == 0) {
        pthread_join(thread, NULL);
        usleep(20000);
    }
    return 1;
}
