/*
 * deep-turns MILLISECONDS [thread]: two chains of 100 KiB take turns, a few microseconds each.
 * in_red is only ever under from_red, and in_blue under from_blue. Between those the two stacks are
 * the same to the byte, so only a read that was truly held can tell them apart.
 */
#include "spin.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEVELS = 25,
    FRAME_SIZE = 4096,
    STEPS = 2000,
    TURNS_BETWEEN_CLOCKS = 1000
};

KEEP void in_red(void)
{
    for (int i = 0; i < STEPS; i++)
        sink += 1;
}

KEEP void in_blue(void)
{
    for (int i = 0; i < STEPS; i++)
        sink += 2;
}

KEEP void descend(long levels, void (*leaf)(void)) /* NOLINT(misc-no-recursion) */
{
    volatile char ballast[FRAME_SIZE];
    ballast[0] = 1;
    if (levels > 1)
        descend(levels - 1, leaf);
    else
        leaf();
    sink += ballast[0];
}

KEEP void from_red(void)
{
    descend(LEVELS, in_red);
    sink += 1;
}

KEEP void from_blue(void)
{
    descend(LEVELS, in_blue);
    sink += 2;
}

KEEP void *take_turns(void *milliseconds)
{
    clock_t end = clock() + strtol(milliseconds, NULL, 10) * (CLOCKS_PER_SEC / 1000);
    while (clock() < end) {
        for (int i = 0; i < TURNS_BETWEEN_CLOCKS; i++) {
            from_red();
            from_blue();
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc > 2 && !strcmp(argv[2], "thread"))
        return pthread_create(&thread, NULL, take_turns, argv[1]) || pthread_join(thread, NULL);
    return argc < 2 || take_turns(argv[1]);
}
