/* frames MODE: 100 ms of CPU under a kind of frame that is awkward to unwind. */
#include "spin.h"

#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>

enum {
    RUN_MS = 100,
    STACK_SIZE = 256 * 1024
};

static volatile sig_atomic_t handled;
static char low_stack[STACK_SIZE];

KEEP void bottom(void)
{
    spin(RUN_MS);
}

KEEP void on_timer(int number)
{
    bottom();
    handled = number;
}

KEEP void interrupted(void)
{
    while (!handled)
        sink += (unsigned long)__builtin_frame_address(0);
}

KEEP void *await_timer(void *own_stack)
{
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    if (own_stack)
        sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = STACK_SIZE}, NULL);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_ONSTACK}, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
    interrupted();
    return NULL;
}

KEEP void same_stack(void)
{
    sink += !await_timer(NULL);
}

KEEP void stack_below(void)
{
    sink += !await_timer(low_stack);
}

KEEP void stack_above(void)
{
    char high_stack[STACK_SIZE];
    sigset_t all;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    pthread_create(&thread, NULL, await_timer, high_stack);
    pthread_join(thread, NULL);
}

/* gcc finds the frame of a function that is both realigned and growing through a saved pointer. */
KEEP void realigned(size_t size)
{
    _Alignas(256) volatile char aligned[256];
    volatile char *grown = alloca(size);
    aligned[0] = grown[0] = 1;
    bottom();
    sink += aligned[0] + grown[0];
}

KEEP void growing(void)
{
    volatile char *grown = alloca(500 + sink % 2);
    grown[0] = 1;
    realigned(300 + sink % 2);
    sink += grown[0];
}

KEEP __attribute__((noreturn)) void last_words(void)
{
    bottom();
    exit(0);
}

/* The return address of its call is past its end. */
KEEP void never_returns(void)
{
    last_words();
}

KEEP void tiny_leaf(void)
{
    sink++;
}

/* Hardly more than a prologue and an epilogue. */
KEEP void tiny_caller(void)
{
    unsigned long a = sink, b = sink, c = sink, d = sink, e = sink, f = sink;
    void (*volatile leaf)(void) = tiny_leaf;
    leaf();
    sink = a ^ b ^ c ^ d ^ e ^ f;
    leaf();
    sink = a + b * c + d * e + f;
}

KEEP void brief_calls(void)
{
    while (cpu_ms() < RUN_MS)
        for (int i = 0; i < 100000; i++)
            tiny_caller();
}

KEEP void through_plt(void)
{
    const char *volatile text = "";
    while (cpu_ms() < 2 * RUN_MS)
        for (int i = 0; i < 100000; i++)
            sink += strlen(text);
}

KEEP void through_vdso(void)
{
    struct timespec now;
    while (cpu_ms() < RUN_MS)
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
}

KEEP void in_coroutine(void)
{
    bottom();
    sink++;
}

KEEP void coroutine(void)
{
#ifdef __GLIBC__
    ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = low_stack, .ss_size = sizeof low_stack};
    inner.uc_link = &outer;
    makecontext(&inner, in_coroutine, 0);
    swapcontext(&outer, &inner);
#endif
}

#define MODE(function)                                                                             \
    {                                                                                              \
#function, function                                                                        \
    }

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {MODE(same_stack),  MODE(stack_below),   MODE(stack_above),
                 MODE(growing),     MODE(never_returns), MODE(brief_calls),
                 MODE(through_plt), MODE(through_vdso),  MODE(coroutine)};
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++)
        if (strcmp(argv[1], modes[i].name) == 0)
            modes[i].run();
    return 0;
}
