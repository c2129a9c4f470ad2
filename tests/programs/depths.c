/*
 * depths KIND LEVELS: says "ready" under that many frames of descend, and then does as KIND says.
 *   spin     uses 500 ms of CPU
 *   hollow   the same, under a megabyte of stack that was never touched
 *   private  the same, having forbidden others to read its memory
 *   heap     the same, on a stack from malloc
 *   naps     sleeps for 500 ms, in 100 parts
 *   block    waits for good
 */
#include "spin.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    MEGABYTE = 1 << 20,
    NAPS = 100,
    NAP_US = 5000
};

static const char *kind;
static long all_levels;

KEEP void bottom(void)
{
    sink += (unsigned long)write(STDOUT_FILENO, "ready\n", strlen("ready\n"));
    if (!strcmp(kind, "block"))
        pause();
    else if (!strcmp(kind, "naps"))
        for (int i = 0; i < NAPS; i++)
            usleep(NAP_US);
    else
        spin(500);
    sink++;
}

KEEP void hollow(void)
{
    volatile char untouched[MEGABYTE];
    untouched[0] = 1;
    bottom();
    sink += untouched[0];
}

KEEP void descend(long levels) /* NOLINT(misc-no-recursion) */
{
    if (levels > 1)
        descend(levels - 1);
    else if (!strcmp(kind, "hollow"))
        hollow();
    else
        bottom();
    sink++;
}

KEEP void on_heap(void)
{
    descend(all_levels);
    sink++;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    kind = argv[1];
    all_levels = strtol(argv[2], NULL, 10);
    if (!strcmp(kind, "private"))
        prctl(PR_SET_DUMPABLE, 0);
    if (strcmp(kind, "heap") != 0) {
        descend(all_levels);
        return 0;
    }
    ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = malloc(MEGABYTE), .ss_size = MEGABYTE};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, on_heap, 0);
    return swapcontext(&caller, &coroutine);
}
