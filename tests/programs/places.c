/*
 * places vdso|kernel|signal|callback: 200 ms of CPU in a place that is awkward to unwind or name.
 */
#include "spin.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

KEEP void read_clock(void)
{
    struct timespec now;
    for (int i = 0; i < 10000; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

KEEP void read_zeros(void)
{
    static char zeros[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    /* Enough reads that opening the file and asking the time are next to nothing beside them. */
    for (int i = 0; i < 32; i++)
        sink += read(fd, zeros, sizeof zeros);
    sink += close(fd);
}

KEEP void on_signal(int number)
{
    spin(10);
    sink += number;
}

KEEP void send_signal(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    sink += raise(SIGUSR1);
}

KEEP int compare(const void *a, const void *b)
{
    spin(1);
    return *(const int *)a - *(const int *)b;
}

KEEP void sort_numbers(void)
{
    int numbers[] = {5, 3, 8, 1, 9, 2};
    qsort(numbers, sizeof numbers / sizeof *numbers, sizeof *numbers, compare);
}

int main(int argc, char **argv)
{
    while (argc > 1 && cpu_ms() < 200) {
        if (strcmp(argv[1], "vdso") == 0)
            read_clock();
        else if (strcmp(argv[1], "kernel") == 0)
            read_zeros();
        else if (strcmp(argv[1], "signal") == 0)
            send_signal();
        else
            sort_numbers();
    }
    return 0;
}
