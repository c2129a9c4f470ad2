/*
 * switches SCENE [N]: threads that wait in known ways. Those that print say how long they lived, or
 * spent in each function, in microseconds.
 */
#include "spin.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static long amount;

static long now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void busy_us(long length)
{
    for (long end = now_us() + length; now_us() < end;)
        continue;
}

static void stay_on_one_cpu(void)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET((size_t)sched_getcpu(), &set);
    sched_setaffinity(0, sizeof set, &set);
}

static pthread_t start(void *(*job)(void *), void *argument)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 * 1024);
    if (pthread_create(&thread, &attributes, job, argument))
        exit(1);
    return thread;
}

/* A client asks a server again and again: for quick answers, then a slow one. For N ms. */

static int questions[2], answers[2];

static void *serve(void *unused)
{
    long began = now_us();
    prctl(PR_SET_NAME, "server");
    for (char work; read(questions[0], &work, 1) > 0;) {
        busy_us(work);
        if (write(answers[1], &work, 1) < 1)
            break;
    }
    printf("server %ld\n", now_us() - began);
    return unused;
}

static inline void ask(char work)
{
    if (write(questions[1], &work, 1) < 1 || read(answers[0], &work, 1) < 1)
        exit(1);
}

KEEP void ask_quick(void)
{
    for (int i = 0; i < 8; i++)
        ask(1);
    sink++;
}

KEEP void ask_slow(void)
{
    ask(100);
    sink++;
}

KEEP void rest(void)
{
    usleep(40000);
    sink++;
}

static long time_us(void (*job)(void))
{
    long began = now_us();
    job();
    return now_us() - began;
}

static void *consult(void *unused)
{
    long began = now_us(), quick = 0, slow = 0, rested = 0;
    prctl(PR_SET_NAME, "client");
    for (int round = 1; now_us() < began + 1000 * amount; round++) {
        quick += time_us(ask_quick);
        slow += time_us(ask_slow);
        rested += round % 1000 ? 0 : time_us(rest);
    }
    close(questions[1]);
    printf("client %ld\nask_quick %ld\nask_slow %ld\nrest %ld\n", now_us() - began, quick, slow,
           rested);
    return unused;
}

static void converse(void)
{
    if (pipe(questions) || pipe(answers))
        exit(1);
    stay_on_one_cpu();
    pthread_t server = start(serve, NULL), client = start(consult, NULL);
    pthread_join(client, NULL);
    pthread_join(server, NULL);
}

/* N threads, all woken together every 100 ms. */

static pthread_barrier_t whistle;
static _Atomic long lives;
static int rounds = 10;

KEEP void await_whistle(void)
{
    pthread_barrier_wait(&whistle);
    sink++;
}

static void *work_in_pool(void *unused)
{
    long began = now_us();
    prctl(PR_SET_NAME, "worker");
    for (int round = 0; round < rounds; round++)
        await_whistle();
    lives += now_us() - began;
    return unused;
}

static void pool(void)
{
    pthread_t *threads = calloc((size_t)amount, sizeof *threads);
    pthread_barrier_init(&whistle, NULL, (unsigned)amount + 1);
    for (long i = 0; i < amount; i++)
        threads[i] = start(work_in_pool, NULL);
    for (int round = 0; round < rounds; round++) {
        usleep(100000);
        pthread_barrier_wait(&whistle);
    }
    for (long i = 0; i < amount; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    printf("worker %ld\n", lives);
}

/* The victim waits N times for a lock that the hog holds; then main waits for a child. */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

KEEP void victim(void)
{
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    sink++;
}

static void *suffer(void *unused)
{
    prctl(PR_SET_NAME, "sufferer");
    victim();
    return unused;
}

KEEP pthread_t hog(void)
{
    pthread_mutex_lock(&lock);
    pthread_t thread = start(suffer, NULL);
    /* In pieces, as the kernel drops the sample of a timer's waking now and then. */
    for (int i = 0; i < 40; i++)
        usleep(1000);
    pthread_mutex_unlock(&lock);
    sink++;
    return thread;
}

static void contend(void)
{
    for (long i = 0; i < amount; i++)
        pthread_join(hog(), NULL);
    if (!fork()) {
        prctl(PR_SET_NAME, "child");
        usleep(40000);
        _exit(0);
    }
    wait(NULL);
}

/* It may not be read, but can still be sampled. */
static void hide(void)
{
    prctl(PR_SET_DUMPABLE, 0);
    for (long i = 0; i < amount; i++)
        rest();
}

/* Its child keeps it waiting for N ms. */
KEEP void spawn(void)
{
    // NOLINTBEGIN(*vfork,*Vfork)
    if (!vfork()) {
        usleep((unsigned)amount * 1000);
        _exit(0);
    }
    // NOLINTEND(*vfork,*Vfork)
    sink++;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    amount = strtol(argv[2], NULL, 10);
    rounds = argc > 3 ? (int)strtol(argv[3], NULL, 10) : rounds;
    if (strcmp(argv[1], "converse") == 0)
        converse();
    else if (strcmp(argv[1], "pool") == 0)
        pool();
    else if (strcmp(argv[1], "hide") == 0)
        hide();
    else if (strcmp(argv[1], "spawn") == 0)
        spawn();
    else
        contend();
    return 0;
}
