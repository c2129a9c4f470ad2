/*
 * phases ROUNDS MS [brief|kernel]: a benchmark that drives the FIFOs ctl and ack. In each round it
 * runs and sleeps for MS each in `warm_up`, and then does the same in `measured` between enable and
 * disable. Another thread is blocked in `stand_by` throughout. With "brief" it runs in threads of a
 * tenth of a millisecond, and with "kernel" it spends its time there when measured.
 */
#include "spin.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double JOB_MS = 0.1;
static const char *mode;
static int control, acks;

static void tell(const char *command)
{
    char reply[2 * sizeof "ack\n"];
    if (write(control, command, strlen(command)) < 0 ||
        read(acks, reply, sizeof reply) != sizeof "ack\n" ||
        memcmp(reply, "ack\n", sizeof "ack\n") != 0)
        _exit(3);
}

KEEP void *stand_by(void *unused)
{
    sink += (unsigned long)pause();
    return unused;
}

KEEP void *do_job(void *unused)
{
    while (cpu_ms() < JOB_MS)
        for (int i = 0; i < 5000; i++)
            sink += 1;
    return unused;
}

static void run_jobs(long ms)
{
    pthread_t thread;
    for (clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000); clock() < end;)
        if (pthread_create(&thread, NULL, do_job, NULL) || pthread_join(thread, NULL))
            _exit(1);
}

static void read_zeros(long ms)
{
    static char zeros[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    for (double end = cpu_ms() + (double)ms; cpu_ms() < end;)
        sink += (unsigned long)read(fd, zeros, sizeof zeros);
    close(fd);
}

static KEEP void work(long ms, int is_measured)
{
    if (strcmp(mode, "brief") == 0)
        run_jobs(ms);
    else if (strcmp(mode, "kernel") == 0 && is_measured)
        read_zeros(ms);
    else
        spin((double)ms);
    sink += (unsigned long)usleep((useconds_t)ms * 1000);
}

KEEP void warm_up(long ms)
{
    work(ms, 0);
    sink++;
}

KEEP void measured(long ms)
{
    work(ms, 1);
    sink++;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    control = open("ctl", O_WRONLY);
    acks = open("ack", O_RDONLY);
    if (argc < 3 || pthread_create(&thread, NULL, stand_by, NULL))
        return 1;
    mode = argc > 3 ? argv[3] : "";
    long ms = strtol(argv[2], NULL, 10);
    for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
        warm_up(ms);
        tell("enable\n");
        measured(ms);
        tell("disable\n");
    }
    warm_up(ms);
    return 0;
}
