/*
 * leaf call|signal|sleep: 200 ms of CPU below main;outer;middle;leaf. The leaf has no frame, so
 * only the link register knows its caller. With `signal` the time goes to a handler that
 * interrupted it. `sleep` blocks for ever in syscall(), which has no frame either.
 */
#include "spin.h"

#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

static volatile sig_atomic_t rings;

KEEP void leaf(void)
{
    for (unsigned long i = 0; i < 2000000 && !rings; i++)
        sink += i;
}

KEEP void middle(void)
{
    leaf();
    sink++; /* no tail call */
}

KEEP void outer(void)
{
    middle();
    sink++;
}

KEEP void on_alarm(int number)
{
    spin(20);
    rings = number;
}

int main(int argc, char **argv)
{
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    while (argc > 1 && cpu_ms() < 200) {
        rings = 0;
        if (strcmp(argv[1], "signal") == 0)
            setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 1000}, NULL);
        if (strcmp(argv[1], "sleep") == 0)
            syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
        outer();
    }
    return 0;
}
